import argparse
import json
import logging
from contextlib import nullcontext
from pathlib import Path

from hf_lattice.cli.corpus_options import add_corpus_arguments, corpus_options
from hf_lattice.cli.prediction_options import add_device_argument, add_word_arguments, word_options
from hf_lattice.cli.score_table import score_table

logger = logging.getLogger(__name__)

EXAMPLE = "hf-lattice evaluate --model my-model test.conll --report mistakes.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", metavar="FILE", help="a labelled corpus or a Hub data set")
    add("--model", required=True, help="the folder or Hub id of a checkpoint or an export, or `starter`")
    add("--split", help="of a data set that has several")
    add("--label-map", nargs="+", action="extend", default=[], metavar="OLD=NEW", help="rename the corpus's labels")
    add_word_arguments(parser)
    add_device_argument(parser)
    add("--json", action="store_true", help="print the scores as JSON")
    add("--report", metavar="FILE", help="also write an HTML page of confusions and the worst mistakes")
    add("--overwrite", action="store_true", help="replace an existing report")
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from hf_lattice.io.output import open_output
    from hf_lattice.runtime.loading import load_pipeline
    from hf_lattice.runtime.word_files import add_word_file
    from hf_lattice.tasks import get_task
    from hf_lattice.tasks.corpora import map_labels, parse_label_map, read_task_corpus
    from hf_lattice.views.task_reports import REPORTS

    if args.report == "-":
        raise ValueError("the scores go to standard output, so --report needs a file's name")
    words, names = word_options(args), parse_label_map(args.label_map)
    model_folder = None if str(args.report).endswith(".html") else args.model  # No page is part of a model.
    # The report is opened first, so that a name which will not do costs no predicting.
    report = open_output(args.report, overwrite=args.overwrite, sources=[model_folder])
    with nullcontext() if args.report is None else report as file:
        pipe = load_pipeline(args.model, device=args.device)
        if args.words is not None:
            add_word_file(pipe.tokenizer, args.words, **words)
        config = pipe.model.config
        task = get_task(config.model_type)
        corpus = read_task_corpus(task.name, args.corpus, split=args.split, **corpus_options(args))
        (corpus,) = map_labels([corpus], names)
        for problem in corpus.problems:
            logger.warning("%s: %s", args.corpus, problem)
        if missing := task.missing_labels(config, corpus.records) - set(pipe.tokenizer.added_words.values()):
            logger.warning("The model lacks these labels, which count as missed: %s", ", ".join(sorted(missing)))
        predictions = task.predict(pipe, corpus.records)
        scores = task.score(config, corpus.records, predictions)
        print(json.dumps(scores, ensure_ascii=False) if args.json else score_table(scores))
        if file is not None:
            # A report gets passed around, so it leaves out the folders that the files are in.
            model, name = (Path(own).resolve().name if Path(own).exists() else own for own in (args.model, args.corpus))
            name += f" ({args.split})" if args.split else ""
            file.write(REPORTS[task.name](pipe, corpus.records, predictions, scores, model=model, corpus=name).html)
