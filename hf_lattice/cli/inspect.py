"""`hf-lattice inspect`: a corpus's format, counts, lengths, lexicon coverage and problems."""

import argparse
import json
from pathlib import Path

from hf_lattice.cli import flags
from hf_lattice.tasks.task import Report

EXAMPLE = "hf-lattice inspect train.conll dev.conll --lexicon words.txt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="files, folders or Hub data sets, training data first")
    parser.add_argument("--split", help="of a source that has several (default: all)")
    parser.add_argument("--lexicon", help="a word list, vector file, built lexicon or checkpoint (default: jieba's)")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    flags.add(parser, "--unlabelled", *flags.CORPUS)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.corpora.corpus import hub_splits, read_corpus
    from hf_lattice.corpora.inspection import corpus_report
    from hf_lattice.lexicon.building import load_lexicon

    splits, options = {}, flags.corpus_options(args)
    for file in args.files:
        is_single = args.split or file == "-" or (Path(file).exists() and not Path(file).is_dir())
        names = [args.split] if is_single else hub_splits(file, dataset_config=args.dataset_config)
        for name in names:
            splits[file if len(names) == 1 else f"{file}/{name}"] = read_corpus(file, **options | {"split": name})
    report = corpus_report(splits, load_lexicon(args.lexicon))
    print(json.dumps(report, ensure_ascii=False, indent=2) if args.json else _as_text(report))


def _as_text(report: Report) -> str:
    lines = []
    for name, summary in report["splits"].items():
        rows = {
            "format": summary["format"],
            "sentences" if "entities" in summary else "pairs": f"{summary['records']:,}",
            "characters": f"{summary['characters']:,}",
            "lengths": ", ".join(f"{key} {value:,}" for key, value in summary["lengths"].items()),
        }
        for key in ("duplicates", "illegal_tags", "overlapping_entities", "partly_labelled"):
            if key in summary:
                rows[key.replace("_", " ")] = f"{summary[key]:,}"
        if summary["lexicon_coverage"] is not None:
            rows["lexicon coverage"] = f"{summary['lexicon_coverage']:.1%}"
        if "scores" in summary:
            rows["scores"] = ", ".join(f"{key} {value:.3g}" for key, value in summary["scores"].items())
        elif "entities" in summary:
            rows["entities"] = f"{summary['entities']:,}"
        else:
            rows["labels"] = summary["label_type"] or "none"
        rows.update({f"  {label}": f"{count:,}" for label, count in summary["labels"].items()})
        lines += [name, *(f"  {key:<21} {value}" for key, value in rows.items()), ""]
    lines += [f"warning: {warning}" for warning in report["warnings"]] or ["no problems found"]
    return "\n".join(lines)
