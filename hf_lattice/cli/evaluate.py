import argparse
import json
from contextlib import nullcontext

from hf_lattice.cli import flags
from hf_lattice.cli.score_table import comparison_table, score_table
from hf_lattice.hub.privacy import public_name

EXAMPLE = """hf-lattice evaluate --model my-model test.conll --report mistakes.html
  hf-lattice evaluate --model new-model --against old-model test.conll"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", metavar="FILE", help="a labelled corpus or a Hub data set")
    add("--model", required=True, help="the folder or Hub id of a checkpoint or an export, or `starter`")
    add("--against", metavar="MODEL", help="another model to compare it with; the other flags hold for both")
    add("--label-map", **flags.SEVERAL, metavar="OLD=NEW", help="rename the corpus's labels")
    add("--json", action="store_true", help="print the scores as JSON, with every text that got better or worse")
    add("--report", metavar="FILE", help="also write an HTML page of confusions and the worst mistakes")
    add("--overwrite", action="store_true", help="replace an existing report")
    flags.add(parser, "--split", *flags.TAGGER, *flags.RUNNING, *flags.CORPUS)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.evaluation.comparison import compare
    from hf_lattice.evaluation.scoring import evaluate
    from hf_lattice.io.output import open_output
    from hf_lattice.runtime.locating import ModelFiles
    from hf_lattice.runtime.matcher import Matcher
    from hf_lattice.runtime.tagger import Tagger
    from hf_lattice.tasks.corpora import map_labels, parse_label_map, read_task_corpus
    from hf_lattice.views.report import report

    if args.report == "-":
        raise ValueError("the scores go to standard output, so --report needs a file's name")
    names = [args.model] if args.against is None else [args.model, args.against]
    folders = [] if str(args.report).endswith(".html") else names  # No page is part of a model.
    # The report is opened first, so that a name which will not do costs no predicting.
    output = open_output(args.report, overwrite=args.overwrite, sources=folders)
    with nullcontext() if args.report is None else output as file:
        task, options, tagging = ModelFiles(args.model).task, flags.model_options(args), flags.tagger_options(args)
        if tagging and task != "ner":
            raise ValueError(f"--{next(iter(tagging)).replace('_', '-')} is for a model that finds entities")
        corpus = read_task_corpus(task, args.corpus, **flags.corpus_options(args))
        (corpus,) = map_labels([corpus], parse_label_map(args.label_map))
        if "labels" in tagging:  # The others are not looked for, so they are not missed.
            present = {span["label"] for record in corpus.records for span in record["entities"]}
            (corpus,) = map_labels([corpus], dict.fromkeys(present - set(tagging["labels"]), "O"))
        corpus.warn(args.corpus)
        models = [(Tagger if task == "ner" else Matcher)(name, **options, **tagging) for name in names]
        first, *others = evaluate(models, corpus.records)
        scores, (low, high), shown = first.scores, first.scores["interval"], [str(public_name(name)) for name in names]
        lines = [score_table(scores), f"95% interval of {first.metric}: {low:.4f} to {high:.4f}"]
        if others:
            shown = names if shown[0] == shown[1] else shown
            scores = scores | {"comparison": compare(first, others[0], corpus, shown), "against": others[0].scores}
            lines += ["", comparison_table(scores["comparison"], first.metric)]
        print(json.dumps(scores, ensure_ascii=False) if args.json else "\n".join(lines))
        if file is not None:
            title = f"{public_name(args.corpus)} ({args.split})" if args.split else str(public_name(args.corpus))
            file.write(report(corpus.records, first, scores, models[0].encoder, model=shown[0], corpus=title).html)
