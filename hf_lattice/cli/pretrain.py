import argparse
from dataclasses import fields
from pathlib import Path

from hf_lattice.cli import flags
from hf_lattice.train.flags import checked_fields

EXAMPLE = "hf-lattice pretrain --text notes.txt --from base --output my-base"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--text", dest="texts", required=True, nargs="+", action="extend", metavar="FILE", help="lines or JSON Lines")
    add("--output", required=True, type=Path, metavar="DIR")
    add("--teacher", metavar="NAME", help="a BERT-like model (google-bert/bert-base-chinese)")
    add("--teacher-layers", nargs=2, type=int, metavar="N", help="the two to learn (a third and half way up)")
    add("--from", dest="start", metavar="NAME", help="`base`, or an earlier output, to adapt; otherwise a new encoder")
    add("--lexicon", type=Path, metavar="FILE", help="from `hf-lattice lexicon build` (the base's)")
    add("--epochs", type=int, metavar="N", help="passes over the text (3)")
    add("--learning-rate", type=float, metavar="RATE", help="the peak rate (3e-3, or 1e-3 with --from)")
    add("--batch-characters", type=int, metavar="N", help="characters in a batch (2048)")
    add("--no-bf16", dest="bf16", action="store_false", help="train in fp32 even where bf16 is native")
    add("--seed", type=int, metavar="N")
    add("--device", help="cpu, cuda or cuda:1 (a GPU if there is one)")
    add("--cache", type=Path, metavar="DIR", help="for the teacher's output ($HF_HOME/hf_lattice/targets)")
    add("--format", choices=["lines", "json"], help="that of the text files, where detection fails")
    add("--encoding", help="that of the text files, where detection fails")
    add("--overwrite", action="store_true", help="replace the model in the output folder")


def run(args: argparse.Namespace) -> None:
    from hf_lattice.train.pretraining.fitting import Pretraining
    from hf_lattice.train.pretraining.run import pretrain

    if args.learning_rate is not None and not args.learning_rate > 0:
        raise ValueError(f"--learning-rate must be above 0, not {args.learning_rate}")
    given = flags.given(args, (item.name for item in fields(Pretraining)))
    pretrain(Pretraining(**checked_fields("pretrain", given, Pretraining)))
