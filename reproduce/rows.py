"""Every row of the results page: what is trained, on what, and with how many seeds."""

from dataclasses import dataclass, replace
from pathlib import Path

_GRAPHS = {"C": "containing", "T": "transition", "L": "lattice"}
RECIPES = Path(__file__).with_name("recipes")


def recipe_argument(name: str) -> str:
    """What `--recipe` takes: the file of a recipe that is kept here, or else the name of one in the package."""
    file = RECIPES / f"{name}.yaml"
    return str(file) if file.is_file() else name


@dataclass(frozen=True)
class Corpus:
    """Its files are named from the data folder. With no dev file, training holds one out.

    `other_test` is scored too, after the training.
    """

    name: str
    task: str
    files: dict[str, str]
    other_test: str | None = None

    @property
    def metric(self) -> str:
        return "f1" if self.task == "ner" else "accuracy"


def _splits(pattern: str) -> dict[str, str]:
    return {split: pattern.format(split) for split in ("train", "dev", "test")}


WEIBO = Corpus("Weibo", "ner", _splits("weibo/weiboNER_2nd_conll.{}"))
MSRA = Corpus("MSRA", "ner", {"train": "msra/msra_train_bio", "test": "msra/testright1.txt"}, "msra/msra_test_bio")
MSRA_JOINED = Corpus("MSRA, joined test", "ner", {"train": "msra/msra_train_bio", "test": "msra/msra_test_bio"})
RESUME = Corpus("Resume", "ner", _splits("resume/{}.char.bmes"))
ONTONOTES = Corpus("OntoNotes 4", "ner", _splits("ontonotes/{}.char.bmes"))
CLUENER = Corpus("CLUENER", "ner", {"train": "cluener/train.json", "test": "cluener/dev.json"})
CMEEE = Corpus("CMeEE", "ner", {"train": "cmeee/train.json.gz", "test": "formats/cmeee_dev.json"})
UNER = Corpus("UNER", "ner", _splits("uner_zh_gsdsimp/zh_gsdsimp-ud-{}.iob2"))
UNER_TRADITIONAL = Corpus("UNER, traditional", "ner", _splits("uner_zh_gsd/zh_gsd-ud-{}.iob2"))
LCQMC = Corpus("LCQMC", "match", _splits("lcqmc/{}.tsv"))
BQ = Corpus("BQ", "match", _splits("bq/{}.tsv") | {"test": "bq/test.csv"})


@dataclass(frozen=True)
class Row:
    """
    Args:
        paper: The published test score.
        unrun: Why the row cannot be run, if that is so.
        drawn: How many of the training records it learns from, dev included. Each seed draws its own.
        flags: In these, `{runs}/NAME` is a file or a model in the runs folder, which is made first.
    """

    name: str
    title: str
    corpus: Corpus
    recipe: str | None = None
    flags: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (1, 2, 3)
    paper: float | None = None
    unrun: str = ""
    drawn: int | None = None

    def files(self, seed: int, data: Path, runs: Path) -> dict[str, Path]:
        files = {split: data / file for split, file in self.corpus.files.items()}
        return files | ({"train": runs / f"{self.corpus.name.lower()}-{self.drawn}-{seed}.jsonl"} if self.drawn else {})

    def arguments(self, seed: int, data: Path, output: Path) -> list[str]:
        """Those of `hf-lattice`."""
        files = self.files(seed, data, output.parent).items()
        flags = [part for split, file in files for part in (f"--{split}", str(file))]
        flags += [flag.format(runs=output.parent) for flag in self.flags]
        recipe = ["--recipe", recipe_argument(self.recipe)] if self.recipe else []
        return ["train", self.corpus.task, *recipe, *flags, "--seed", str(seed), "--output", str(output)]


def _set(*settings: str) -> tuple[str, ...]:
    return ("--set", *settings)


_ONE = (1,)
_TAUGHT = (
    *("--teacher", "{runs}/weibo-bert-1-int8", "--epochs", "4", "--adversarial", "0"),
    *_set("distillation.gold_epochs=0"),
)
_NO_NEGATIVES = ("--random-negatives", "0", "--hard-negatives", "0")
_NEGATIVES = ("--random-negatives", "0.1", "--hard-negatives", "0.1")
_FEW = ("--train-limit", "5000")
_ONE_EPOCH = ("--epochs", "1", "--per-device-train-batch-size", "64")
_TOP_HALF = (*_ONE_EPOCH, "--frozen-layers", "6")
_TOP_QUARTER = (
    *(*_ONE_EPOCH, "--frozen-layers", "9", "--encoder-learning-rate", "1e-4"),
    *("--eval-strategy", "no", "--save-steps", "200"),
)
_TAUGHT_PAIRS = (
    *("--from", "{runs}/bq-negatives-1", "--teacher", "{runs}/bq-1-int8", "--train-limit", "30000"),
    *("--epochs", "1", "--learning-rate", "1e-3", *_NEGATIVES),
    *_set("distillation.made_records=40000", "distillation.gold_epochs=0"),
)
_SECOND_EPOCH = ("--from", "{runs}/lcqmc-starter-1", "--average-weights", "true", *_NO_NEGATIVES)
_SCRATCH = ("--from", "none", *_set("decoder=crf"))
_BIASED_CRF = ("--learning-rate", "2e-3", "--encoder-learning-rate", "5e-4", *_set("decoder=crf"))
_CRF = ("--tune-threshold=false", *_BIASED_CRF)


def _without(letters: str, paper: float) -> Row:
    """Words reach these models through the graphs alone, as in the paper."""
    kept = ",".join(graph for letter, graph in _GRAPHS.items() if letter not in letters)
    title = "BiLSTM-CRF" if not kept else f"Without {' and '.join(letters)}" if letters else "All three graphs"
    flags = ("--epochs", "10", "--adversarial", "0", *_set("word_input=false", f"graphs=[{kept}]"))
    return Row(
        f"without-{letters.lower()}" if letters else "all-graphs", title, WEIBO, "weibo-scratch", flags, paper=paper
    )


def _on_bert(corpus: Corpus, recipe: str, budget: tuple[str, ...], papers: tuple[float, float]) -> list[Row]:
    plain = (*budget, *_set("graph_layers=0"))
    return [
        Row(recipe, "GMN-BERT", corpus, recipe, budget, _ONE, papers[0]),
        Row(f"{recipe}-plain", "BERT", corpus, recipe, plain, _ONE, papers[1]),
    ]


def _few_pairs(name: str, title: str, *flags: str) -> Row:
    """What a CPU can do with BERT. The results page says how the quarter of test is made."""
    corpus = replace(LCQMC, files={split: LCQMC.files[split] for split in ("train", "dev")})
    part = "--test lcqmc-test-quarter.tsv --train-limit 10000 --dev-limit 2000 --epochs 1"
    return Row(name, title, corpus, "lcqmc", (*part.split(), "--per-device-train-batch-size", "32", *flags), _ONE)


def _few_sentences(name: str, title: str, *flags: str) -> Row:
    return Row(f"few-{name}", title, CLUENER, flags=flags, drawn=300)


def _input(name: str, title: str, *settings: str) -> Row:
    part = (
        "--train-limit",
        "10000",
        "--epochs",
        "2",
        "--per-device-train-batch-size",
        "64",
        *(_set(*settings) if settings else ()),
    )
    return Row(f"input-{name}", title, LCQMC, "gmn-small", part)


TABLES = {
    "entities": [
        Row("weibo-scratch", "CGN, not pretrained", WEIBO, "weibo-scratch", paper=63.09),
        Row("weibo", "From the base, spans", WEIBO, "weibo", paper=63.09),
        Row("weibo-crf", "From the base, CRF", WEIBO, "weibo-crf", paper=63.09),
        Row("weibo-crf-bias", "The same, with a bias", WEIBO, "weibo-crf", ("--tune-threshold=true",), paper=63.09),
        Row("weibo-teacher", "From the base, CRF, with a teacher", WEIBO, "weibo-crf", _TAUGHT),
        Row("weibo-bert", "CGN on BERT", WEIBO, "weibo-bert", seeds=_ONE),
        Row("weibo-bert-crf", "BERT-CRF", WEIBO, "weibo-bert", _set("graphs=[]"), _ONE),
        Row("msra-scratch", "CGN, not pretrained", MSRA_JOINED, "msra-scratch", seeds=_ONE, paper=93.47),
        Row("msra", "From the base, spans", MSRA, "msra", seeds=_ONE, paper=93.47),
        Row("msra-crf", "From the base, CRF", MSRA, "msra-crf", ("--tune-threshold=false",), _ONE, 93.47),
        Row("resume-scratch", "CGN, not pretrained", RESUME, "resume-scratch"),
        Row("resume", "From the base, spans", RESUME, "resume"),
        Row("resume-crf", "From the base, CRF", RESUME, "resume-crf"),
        Row("resume-bert", "CGN on BERT", RESUME, "resume-bert", seeds=_ONE),
        Row("cmeee", "From the base, spans, nested", CMEEE, "cmeee", seeds=_ONE),
        Row("ontonotes", "CGN, not pretrained", ONTONOTES, "ontonotes", (), _ONE, 74.79, unrun="it needs a licence"),
    ],
    "pairs": [
        Row("gmn-small", "GMN", LCQMC, "gmn-small", seeds=_ONE, paper=84.6),
        Row("lcqmc-small", "GMN, with BERT vectors", LCQMC, "lcqmc-small", seeds=_ONE, paper=84.6),
        Row("lcqmc-base", "GMN from the base", LCQMC, "lcqmc-base", _NO_NEGATIVES, _ONE, paper=84.6),
        Row("lcqmc-negatives", "The same, with negatives", LCQMC, "lcqmc-base", _NEGATIVES, _ONE),
        Row("lcqmc-starter", "GMN from starter-matcher", LCQMC, "lcqmc-starter", _NO_NEGATIVES, _ONE, paper=84.6),
        Row("lcqmc-longer", "The same, then a second epoch", LCQMC, "lcqmc-starter", _SECOND_EPOCH, _ONE, paper=84.6),
        *_on_bert(LCQMC, "lcqmc", _TOP_QUARTER, (87.3, 85.7)),
        Row("bq-small", "GMN", BQ, "bq-small", paper=84.2),
        Row("bq-few-base", "GMN from the base: the defaults on 5,000 pairs", BQ, flags=(*_FEW, "--from", "base")),
        Row("bq-few", "The same from starter-matcher", BQ, flags=_FEW, seeds=_ONE),
        Row("bq-starter", "GMN from starter-matcher", BQ, "bq-starter", _NO_NEGATIVES, _ONE, paper=84.2),
        Row("bq-base", "GMN from the base", BQ, "bq-base", _NO_NEGATIVES, _ONE, paper=84.2),
        Row("bq-negatives", "The same, with negatives", BQ, "bq-base", _NEGATIVES, _ONE),
        Row("bq-teacher", "The same, then with a teacher", BQ, "bq-base", _TAUGHT_PAIRS, _ONE, paper=84.2),
        *_on_bert(BQ, "bq", _TOP_HALF, (85.6, 84.5)),
    ],
    "ablation": [
        _without("", 63.09),
        _without("C", 60.75),
        _without("T", 60.94),
        _without("L", 60.69),
        _without("CT", 58.51),
        _without("CL", 58.65),
        _without("TL", 58.72),
        _without("CTL", 52.77),
    ],
    "inputs": [
        _input("characters", "Characters alone", "nodes=characters"),
        _input("thulac", "THULAC", "tokenizer.segmenters=[thulac]"),
        _input("jieba", "jieba", "tokenizer.segmenters=[jieba]"),
        _input("union", "jieba and THULAC", "tokenizer.segmenters=[jieba,thulac]"),
        _input("lattice", "The full lattice"),
    ],
    "few-pairs": [
        _few_pairs("gmn-bert", "GMN-BERT"),
        _few_pairs("gmn-bert-overlap", "The same, with overlap features", *_set("overlap_features=true")),
        _few_pairs("plain-bert", "BERT", *_set("graph_layers=0")),
    ],
    "defaults": [
        Row("uner-scratch", "`--from none`, with a CRF", UNER, flags=_SCRATCH),
        Row("uner", "The base, with a CRF", UNER, flags=_CRF),
        Row("cluener-scratch", "`--from none`, with a CRF", CLUENER, flags=_SCRATCH),
        Row("cluener", "The base, with a CRF", CLUENER, flags=_CRF),
    ],
    "steps": [
        _few_sentences("scratch", "Random weights and jieba's dictionary, with a CRF", *_SCRATCH),
        _few_sentences("lexicon", "The base's lexicon and vectors", *_SCRATCH, "--lexicon", "{runs}/base.lexicon"),
        _few_sentences("crf", "The base, with a CRF", *_CRF),
        _few_sentences("adapted", "The same, adapted to the corpus's text", "--from", "{runs}/cluener-base", *_CRF),
        _few_sentences("crf-bias", "The base, with a CRF and a bias chosen on dev", *_BIASED_CRF),
        _few_sentences("base", "The base, with spans: the default"),
    ],
}
ROWS = {row.name: row for table in TABLES.values() for row in table}
