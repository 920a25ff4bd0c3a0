"""`hf-lattice export`: a checkpoint as ONNX."""

import argparse

EXAMPLE = "hf-lattice export --model my-model --output my-model-onnx"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", required=True, help="a checkpoint's folder or Hub id, or `starter`")
    add("--output", required=True, metavar="DIR", help="a new folder, which --model then takes in other commands")
    add("--int8", action="store_true", help="quantize the matrix products; measure what that costs with evaluate")
    add("--overwrite", action="store_true", help="replace an earlier export in that folder")


def run(args: argparse.Namespace) -> None:
    from hf_lattice.export.export import export_checkpoint

    export_checkpoint(args.model, args.output, int8=args.int8, overwrite=args.overwrite)
