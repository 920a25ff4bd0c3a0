import shutil

import pytest
import torch

from hf_lattice.cli.main import main
from hf_lattice.runtime.locating import BUNDLED, LAYERS_FILE, ModelFiles
from hf_lattice.tasks.task import texts_of
from hf_lattice.train.distillation import _checksum_of
from hf_lattice.train.trainer import LatticeTrainer
from tests.tiny import SENTENCES, fit, sentence, tiny_cgn, tiny_gmn

EXTRA = ["希尔顿离开北京机场了", "天气很好。张三在北京", "今天张三 离开"]


@pytest.fixture(scope="module")
def teachers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teachers")
    for task, (model, tokenizer) in (("ner", tiny_cgn()), ("match", tiny_gmn())):
        fit(model, tokenizer, steps=60)
        model.save_pretrained(folder / task)
        tokenizer.save_pretrained(folder / task)
    return folder


@pytest.fixture(autouse=True)
def stages(monkeypatch, tmp_path):
    """The records and the learning rate of each stage that is set up."""
    seen, init = [], LatticeTrainer.__init__

    def spy(self, model, tokenizer, args, train, dev, *rest, **options):
        seen.append({"train": train, "dev": dev, "rate": args.learning_rate})
        init(self, model, tokenizer, args, train, dev, *rest, **options)

    monkeypatch.setattr(LatticeTrainer, "__init__", spy)
    monkeypatch.setenv("HF_LATTICE_CACHE", str(tmp_path / "cache"))
    return seen


def spans(record):
    return [(entity["start"], entity["end"], entity["label"]) for entity in record["entities"]]


def test_a_student_learns_the_teachers_labels_and_then_gold(place, teachers, stages, capsys):
    gold, dev = SENTENCES[1:3], [sentence("今天张三离开", ("张三", "PER"))]
    place.corpus("ner", gold)
    (extra := place.folder / "extra.txt").write_text("\n".join([*EXTRA, "", EXTRA[0]]), "gb18030")
    flags = ["--teacher", teachers / "ner", "--extra-text", extra, "--dev", place.corpus("dev", dev)]
    metrics = place.train("ner", *flags, "--encoding", "gb18030")
    mix, finish = stages
    assert [spans(record) for record in mix["train"]] == list(map(spans, [SENTENCES[0], SENTENCES[4], *gold * 2]))
    assert finish["train"] == gold and mix["dev"] == finish["dev"] == dev and finish["rate"] == mix["rate"] / 4
    assert "extra.txt: 1 texts are left out, since dev or test has them" in capsys.readouterr().err
    assert (metrics["run"]["teacher"]["records"], metrics["run"]["teacher"]["extra_text"]) == (2, ["extra.txt"])
    assert "teacher" in (place.folder / "out" / "README.md").read_text("utf-8")


def test_a_run_stopped_in_its_finish_resumes_and_the_teacher_labels_once(place, teachers, monkeypatch):
    flags = ["--teacher", teachers / "ner", "--epochs", 1, "--dev-share", 0, "--set", "distillation.made_records=6"]
    place.train("ner", *flags, output="whole", dev=False)
    monkeypatch.setattr("hf_lattice.train.distillation.load_pipeline", None)
    step, steps = LatticeTrainer.training_step, []

    def stopping(self, *inputs, **options):
        steps.append(self.args.learning_rate)
        if steps.count(0.005) == 6:
            raise KeyboardInterrupt
        return step(self, *inputs, **options)

    monkeypatch.setattr(LatticeTrainer, "training_step", stopping)
    assert main(["train", "ner", *place.flags("ner", *flags, dev=False)]) == 130
    before = len(steps)
    steps.append(0.005)
    place.train("ner", *flags, dev=False)
    assert steps[before + 1 :] == [0.005] * 4
    torch.testing.assert_close(place.weights(), place.weights("whole"), atol=0, rtol=0)


def test_a_matcher_learns_soft_scores_of_old_and_new_pairs(place, teachers, stages):
    place.train("match", "--teacher", teachers / "match", "--epochs", 1, "--set", "distillation.gold_epochs=0")
    (mix,) = stages
    gold, made = mix["train"][:8], mix["train"][8:]
    assert [round(record["label"]) for record in gold] == [1, 0, 1, 0] * 2
    assert made and all(0 < record["label"] < 1 for record in mix["train"])
    pairs = [frozenset(texts_of([record])) for record in [*gold[:4], *made]]
    assert len(set(pairs)) == len(pairs)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--extra-text {place}/ner.jsonl", "--extra-text needs --teacher"),
        ("--teacher {teachers}/match", "this model matches pairs; one that finds entities is needed"),
        ("--teacher {teachers}/ner --label-map PER=name", "the teacher lacks the labels ['name']"),
        ("--teacher {teachers}/ner --extra-text {place}/absent.txt", "absent.txt: no such file"),
        ("--teacher {teachers}/ner --extra-text {place}/ner.jsonl", "ner.jsonl: holds only text of dev or test"),
        ("--teacher {teachers}/ner --set distillation.made_records=0", "nothing to label that the corpus lacks"),
        ("--teacher {teachers}/ner --set distillation.gold_copies=-1", "gold_copies must be at least 0"),
        ("--teacher {teachers}/ner --set distillation.gold_epoch=1", "did you mean 'gold_epochs'?"),
        ("--hard-negatives 0.1", "--hard-negatives need pairs with two labels"),
    ],
)
def test_a_mistake_is_found_before_any_training(place, teachers, capsys, flags, message):
    flags = flags.format(place=place.folder, teachers=teachers).split()
    assert main(["train", "ner", *place.flags("ner", *flags)]) == 1
    assert message in capsys.readouterr().err and not (place.folder / "out").exists()


def test_a_compact_teacher_with_other_layers_shares_no_cache(tmp_path):
    for name in ("config.json", LAYERS_FILE):
        shutil.copy(BUNDLED / "starter-matcher" / name, tmp_path)
    before = _checksum_of(ModelFiles(tmp_path))
    (tmp_path / LAYERS_FILE).write_bytes((tmp_path / LAYERS_FILE).read_bytes()[:-1] + b"other")
    assert _checksum_of(ModelFiles(tmp_path)) != before
