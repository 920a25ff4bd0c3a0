"""Every row of the results page: what is trained, on what, and with how many seeds."""

from dataclasses import dataclass, replace
from pathlib import Path

_GRAPHS = {"C": "containing", "T": "transition", "L": "lattice"}


@dataclass(frozen=True)
class Corpus:
    """Its files are named from the data folder. With no dev file, training holds one out."""

    name: str
    task: str
    files: dict[str, str]

    @property
    def metric(self) -> str:
        return "f1" if self.task == "ner" else "accuracy"


def _splits(pattern: str) -> dict[str, str]:
    return {split: pattern.format(split) for split in ("train", "dev", "test")}


WEIBO = Corpus("Weibo", "ner", _splits("weibo/weiboNER_2nd_conll.{}"))
MSRA = Corpus("MSRA", "ner", {"train": "msra/msra_train_bio", "test": "msra/msra_test_bio"})
RESUME = Corpus("Resume", "ner", _splits("resume/{}.char.bmes"))
ONTONOTES = Corpus("OntoNotes 4", "ner", _splits("ontonotes/{}.char.bmes"))
CLUENER = Corpus("CLUENER", "ner", {"train": "cluener/train.json", "test": "cluener/dev.json"})
UNER = Corpus("UNER", "ner", _splits("uner_zh_gsdsimp/zh_gsdsimp-ud-{}.iob2"))
LCQMC = Corpus("LCQMC", "match", _splits("lcqmc/{}.tsv"))
BQ = Corpus("BQ", "match", _splits("bq/{}.tsv") | {"test": "bq/test.csv"})


@dataclass(frozen=True)
class Row:
    """`paper` is the published test score, and `unrun` says why the row may have no result."""

    name: str
    title: str
    corpus: Corpus
    recipe: str | None = None
    flags: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (1, 2, 3)
    paper: float | None = None
    target: float | None = None
    unrun: str = "not run"

    def arguments(self, seed: int, data: Path, output: Path) -> list[str]:
        """Those of `hf-lattice`."""
        files = [part for split, file in self.corpus.files.items() for part in (f"--{split}", str(data / file))]
        recipe = ["--recipe", self.recipe] if self.recipe else []
        return ["train", self.corpus.task, *recipe, *files, *self.flags, "--seed", str(seed), "--output", str(output)]


def _set(*settings: str) -> tuple[str, ...]:
    return ("--set", *settings)


_ONE = (1,)
_NO_GPU = "not run: needs a GPU"


def _without(letters: str, paper: float) -> Row:
    """Words reach these models through the graphs alone, as in the paper."""
    kept = ",".join(graph for letter, graph in _GRAPHS.items() if letter not in letters)
    title = "BiLSTM-CRF" if not kept else f"Without {' and '.join(letters)}" if letters else "All three graphs"
    flags = ("--epochs", "10", "--adversarial", "0", *_set("word_input=false", f"graphs=[{kept}]"))
    return Row(f"without-{letters.lower()}" if letters else "all-graphs", title, WEIBO, "weibo", flags, paper=paper)


def _on_bert(corpus: Corpus, recipe: str, papers: tuple[float, float]) -> list[Row]:
    plain = _set("graph_layers=0")
    return [
        Row(recipe, "GMN-BERT", corpus, recipe, (), _ONE, papers[0], papers[0], _NO_GPU),
        Row(f"{recipe}-plain", "BERT", corpus, recipe, plain, _ONE, papers[1], None, _NO_GPU),
    ]


def _few_pairs(name: str, title: str, *flags: str) -> Row:
    """What a CPU can do with BERT. The results page says how the quarter of test is made."""
    corpus = replace(LCQMC, files={split: LCQMC.files[split] for split in ("train", "dev")})
    part = "--test lcqmc-test-quarter.tsv --train-limit 10000 --dev-limit 2000 --epochs 1"
    return Row(name, title, corpus, "lcqmc", (*part.split(), "--per-device-train-batch-size", "32", *flags), _ONE)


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
        Row("weibo", "CGN, BiLSTM", WEIBO, "weibo", paper=63.09, target=63.09),
        Row("weibo-bert", "CGN on BERT", WEIBO, "weibo-bert", seeds=_ONE, target=71),
        Row("weibo-bert-crf", "BERT-CRF", WEIBO, "weibo-bert", _set("graphs=[]"), _ONE),
        Row("msra", "CGN, BiLSTM", MSRA, "msra", seeds=_ONE, paper=93.47, target=93.47),
        Row("resume", "CGN, BiLSTM", RESUME, "resume", target=95.5),
        Row("resume-bert", "CGN on BERT", RESUME, "resume-bert", seeds=_ONE, target=96.3, unrun=_NO_GPU),
        Row("ontonotes", "CGN, BiLSTM", ONTONOTES, "ontonotes", (), _ONE, 74.79, unrun="not run: needs a licence"),
    ],
    "pairs": [
        Row("gmn-small", "GMN", LCQMC, "gmn-small", seeds=_ONE, paper=84.6, target=84.6),
        *_on_bert(LCQMC, "lcqmc", (87.3, 85.7)),
        Row("bq-small", "GMN", BQ, "bq-small", paper=84.2, target=84.2),
        *_on_bert(BQ, "bq", (85.6, 84.5)),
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
    "few-pairs": [_few_pairs("gmn-bert", "GMN-BERT"), _few_pairs("plain-bert", "BERT", *_set("graph_layers=0"))],
    "defaults": [Row("uner", "CGN, BiLSTM", UNER), Row("cluener", "CGN, BiLSTM", CLUENER)],
}
ROWS = {row.name: row for table in TABLES.values() for row in table}
