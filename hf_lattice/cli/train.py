import argparse
import shlex
import textwrap
from dataclasses import fields, replace

from hf_lattice.cli import flags
from hf_lattice.cli.score_table import score_table
from hf_lattice.tasks.task import Report
from hf_lattice.train.flags import SUPPORTED, DistillationSettings, Options

EXAMPLE = """hf-lattice train ner --train train.conll --dev dev.conll --output my-model

A run that was interrupted resumes when the same command is given again."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("task", choices=["ner", "match"])
    add("--output", required=True, metavar="DIR", help="becomes a complete checkpoint")
    add("--train", **flags.SEVERAL, metavar="FILE", help="one corpus or several, in any format; for match, also a FAQ")
    add("--dev", metavar="FILE", help="chooses the checkpoint; held out of the first --train file if not given")
    add("--test", metavar="FILE", help="scored once, at the end")
    add("--dataset", metavar="HUB_ID", help="a Hub data set or a folder, for the splits not given as files")
    add("--recipe", metavar="NAME|FILE", help="such as weibo, msra, lcqmc or gmn-small; or a YAML file")
    add("--encoder", metavar="NAME", help="a BERT-like model in place of the small encoder")
    add("--lexicon", metavar="FILE", help="a word list, a vector file or a built lexicon, added to the start's words")
    add(
        "--from",
        dest="checkpoint",
        metavar="START",
        help="base, starter, starter-matcher, none, or a checkpoint (ner: base; match: starter-matcher)",
    )
    add("--drop-old-labels", action="store_true", help="forget the start's entity types that the corpus lacks")
    add("--label-map", **flags.SEVERAL, metavar="OLD=NEW", help="rename labels, as in name=PER; name=O drops a type")
    add("--match-label", metavar="LABEL", help="which of two named labels means that the texts match")
    add("--teacher", metavar="MODEL", help="a checkpoint or an export to distil into the model")
    add("--extra-text", **flags.SEVERAL, metavar="FILE", help="raw text for the teacher (default: made from --train)")
    add("--set", **flags.SEVERAL, metavar="KEY=VALUE", help="config fields, as graphs=[lattice], or recipe settings")
    add("--epochs", type=float, metavar="N", help="by default, it follows the size of the corpus")
    add("--seed", type=int, metavar="N")
    add("--push-to-hub", metavar="REPO", help="created as a private repo if it is missing")
    add("--public", action="store_true", help="create that repo as a public one")
    add("--overwrite", action="store_true", help="replace a model or an unfinished run in the output folder")
    flags.add(parser, "--separator", *flags.CORPUS)
    # transformers parses these, and takes seconds to import, so here they are only described.
    options = [
        f"{_flag(item.name)}{'' if item.type is bool else ' N'}: {item.metadata['help']}" for item in fields(Options)
    ]
    parser.add_argument_group("training", _wrapped(options))
    settings = [f"{item.name}: {item.metadata['help']}" for item in fields(DistillationSettings)]
    parser.add_argument_group("with a teacher, as in --set distillation.gold_epochs=1", _wrapped(settings))
    stock = _wrapped([" ".join(map(_flag, sorted(SUPPORTED)))])
    parser.add_argument_group("fields of transformers' TrainingArguments (the rest are refused with a reason)", stock)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _wrapped(lines: list[str]) -> str:
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="    ", break_on_hyphens=False) for line in lines)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.tasks.corpora import parse_label_map
    from hf_lattice.train.arguments import parse_training_flags
    from hf_lattice.train.plan import Job, make_plan
    from hf_lattice.train.recipe import parse_settings
    from hf_lattice.train.run import run_plan

    short = {
        "training.num_train_epochs": args.epochs,
        "training.seed": args.seed,
        "training.hub_private_repo": False if args.public else None,
        "model.match_label": args.match_label,
    }
    settings = [(f"training.{name}", value) for name, value in parse_training_flags(args.training_flags).items()]
    settings += [(key, value) for key, value in short.items() if value is not None]
    parsed: flags.Keywords = {
        "label_map": parse_label_map(args.label_map),
        "corpus_options": flags.corpus_options(args) | flags.given(args, ["--separator"]),
        "overrides": replace(parse_settings(args.set, settings), encoder=args.encoder),
        "command": shlex.join(["hf-lattice", *args.argv]),
    }
    job = Job(**flags.given(args, (item.name for item in fields(Job))) | parsed)
    run_plan(make_plan(job), _print_scores)


def _print_scores(metrics: Report) -> None:
    parts = {"": metrics, "search on ": metrics.get("search", {})}
    scored = [(kind + split, part[split]) for kind, part in parts.items() for split in ("dev", "test") if split in part]
    if tables := [f"{name}\n{score_table(scores)}" for name, scores in scored]:
        print("\n\n".join(tables), flush=True)
