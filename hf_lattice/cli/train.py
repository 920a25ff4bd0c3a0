import argparse
import re
import shlex

from hf_lattice.cli.corpus_options import add_corpus_arguments, corpus_options
from hf_lattice.cli.score_table import score_table

EXAMPLE = """hf-lattice train ner --train train.conll --dev dev.conll --output my-model

Any field of transformers' TrainingArguments is a flag too, such as --learning-rate 1e-3 or
--gradient-accumulation-steps 4. So are --encoder-learning-rate, --frozen-layers, --adversarial,
--average-weights, --patience, --dev-share, --tune-threshold, --swap-pairs, --epoch-decay,
--train-limit, --dev-limit and --cuda-graphs.
A run that was interrupted goes on when the same command is given again."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("task", choices=["ner", "match"])
    add("--output", required=True, metavar="DIR", help="becomes a complete checkpoint")
    add("--train", metavar="FILE")
    add("--dev", metavar="FILE", help="chooses the checkpoint; held out of --train if not given")
    add("--test", metavar="FILE", help="scored once, at the end")
    add("--dataset", metavar="HUB_ID", help="a Hub data set or a folder, for the splits not given as files")
    add("--recipe", metavar="NAME|FILE", help="such as weibo, msra, lcqmc or gmn-small; or a YAML file")
    add("--encoder", metavar="NAME", help="a BERT-like model in place of the small encoder")
    add("--lexicon", metavar="FILE", help="a built lexicon, a word list or a vector file (default: jieba's dictionary)")
    add("--from", dest="checkpoint", metavar="CHECKPOINT", help="fine-tune this model, or `starter`, on any labels")
    add(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="config fields, as in graphs=[lattice]",
    )
    add("--epochs", type=float, metavar="N")
    add("--seed", type=int, metavar="N")
    add("--push-to-hub", metavar="REPO")
    add("--overwrite", action="store_true", help="replace a model or an unfinished run in the output folder")
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.train.arguments import parse_training_flags
    from hf_lattice.train.job import Job
    from hf_lattice.train.recipe import parse_settings
    from hf_lattice.train.run import run_job

    overrides = parse_settings(args.set)
    overrides.encoder = args.encoder
    short = {"num_train_epochs": args.epochs, "seed": args.seed}
    overrides.training |= parse_training_flags(args.training_flags)
    overrides.training |= {name: value for name, value in short.items() if value is not None}
    copied = (
        "task",
        "output",
        "train",
        "dev",
        "test",
        "dataset",
        "recipe",
        "lexicon",
        "checkpoint",
        "push_to_hub",
        "overwrite",
    )
    command = re.sub(r"(hub[-_]token[ =])\S+", r"\1...", shlex.join(["hf-lattice", *args.argv]))
    job = Job(
        **{name: getattr(args, name) for name in copied},
        corpus_options=corpus_options(args),
        overrides=overrides,
        command=command,
    )
    metrics = run_job(job)
    if args.is_main:
        print("\n\n".join(f"{split}\n{score_table(metrics[split])}" for split in ("dev", "test") if split in metrics))
