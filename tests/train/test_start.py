"""What a run starts from, with a tiny base in place of the bundled one."""

import json

import pytest
import torch
from transformers import DataCollatorForTokenClassification, Trainer, TrainingArguments

from hf_lattice import NerPreprocessor, from_base, load_corpus
from hf_lattice.cli.main import main
from hf_lattice.io.errors import InputError
from hf_lattice.runtime import locating
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.train.plan import Job, make_plan
from hf_lattice.train.recipe import Recipe, read_recipe, recipe_names
from tests.tiny import PAIRS, sentence, tiny_cgn, tiny_gmn

SHARED = ("embeddings.", "encoder.", "words.", "compose.", "word_input.")


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundled")
    for name, settings in (("base", {"types": ["X"], "pretraining_only": True}), ("starter", {})):
        for part in tiny_cgn(embedding_dropout=0.01, **settings):
            part.save_pretrained(folder / name)
    for part in tiny_gmn(encoder_type="bilstm", sentence_size=8, conflict_rules=True):
        part.save_pretrained(folder / "starter-matcher")
    return folder


@pytest.fixture
def base(bundled, monkeypatch):
    """Its weights."""
    monkeypatch.setattr(locating, "BUNDLED", bundled)
    return load_checkpoint(bundled / "base")[0].state_dict()


def assert_kept(weights, base, prefixes=SHARED):
    names = [name for name in base if name.startswith(prefixes)]
    assert names
    for name in names:
        assert torch.equal(weights[name][: len(base[name])], base[name]), name


def still(place, task, *flags):
    """A run with no recipe, which moves no weight."""
    files = ["--train", place.folder / f"{task}.jsonl", "--output", place.folder / "out"]
    rates = ["--learning-rate=0", "--max-steps=1", "--dev-share=0", "--use-cpu"]
    assert main(["train", task, *map(str, [*files, *flags]), *rates]) == 0
    return load_checkpoint(place.folder / "out")[0]


@pytest.mark.parametrize("task", ["ner", "match"])
def test_both_tasks_start_from_the_base(place, base, task, capsys):
    model = still(place, task, *["--from=base"] * (task == "match"))
    assert_kept(model.state_dict(), base)
    said = capsys.readouterr().err
    assert "Starting from the pretrained base" in said and "afresh" not in said
    assert "It started from hf_lattice's base" in (place.folder / "out" / "README.md").read_text("utf-8")
    assert not getattr(model.config, "pretraining_only", False)


@pytest.mark.parametrize("labels", [[1, 0, 1, 0], ["甲", "乙", "丙", "乙"], [4.5, 0.5, 3.5, 0.0]])
def test_a_matcher_starts_from_the_starter_and_keeps_its_head_for_matches(place, base, bundled, labels, capsys):
    place.corpus("match", [pair | {"label": label} for pair, label in zip(PAIRS, labels, strict=True)])
    before, after = load_checkpoint(bundled / "starter-matcher")[0].state_dict(), still(place, "match").state_dict()
    assert_kept(after, before, (*SHARED, "steps.", "sentence_pooling."))
    assert "afresh" not in capsys.readouterr().err
    for name in ("classifier.2.weight", "conflict_score.weight"):
        assert torch.equal(after[name], before[name]) == (labels[0] == 1), name


@pytest.mark.parametrize(
    ("corpus", "flags", "added"),
    [
        ("pairs", [], 3),
        ("pairs", ["--random-negatives=0"], None),
        ("classes", [], None),
        ("intents", [], None),
    ],
)
def test_random_negatives_are_a_default_for_pairs_with_two_labels(place, base, corpus, flags, added):
    pairs = [{"text_a": f"怎么还{at}", "text_b": f"如何还{at}"} for at in range(10)]
    records = {
        "pairs": [pair | {"label": at % 2} for at, pair in enumerate(pairs)],
        "classes": [pair | {"label": "abc"[at % 3]} for at, pair in enumerate(pairs)],
        "intents": [{"text": text, "intent": f"还{at}"} for at, pair in enumerate(pairs) for text in pair.values()],
    }
    place.corpus("match", records[corpus])
    still(place, "match", *flags)
    assert json.loads((place.folder / "out" / "metrics.json").read_text("utf-8"))["run"].get("added_negatives") == added


def test_a_lexicon_is_added_to_the_base(place, base, bundled):
    (place.folder / "drugs.txt").write_text("阿司匹林\n北京\n", "utf-8")
    weights = still(place, "ner", "--lexicon", place.folder / "drugs.txt").state_dict()
    assert_kept(weights, base)
    before, after = (load_checkpoint(folder)[1].lexicon.words for folder in (bundled / "base", place.folder / "out"))
    assert after == [*before, "阿司匹林"]


def test_a_base_in_a_folder_gives_neither_its_head_nor_its_dropout(place, base, bundled):
    model = still(place, "ner", "--from", bundled / "base", "--set", "decoder=crf")
    assert_kept(model.state_dict(), base, (*SHARED, "first_layer.", "last_layer."))
    assert not model.crf.transitions.any() and model.config.embedding_dropout > 0.01


def test_labels_are_mapped_onto_the_starters(place, base, bundled, capsys):
    place.corpus("ner", [sentence("张三在北京工作", ("张三", "name"), ("北京", "address"), ("工作", "job"))] * 2)
    model = still(place, "ner", "--from", "starter", "--drop-old-labels", "--label-map", "name=PER", "job=O")
    assert model.config.entity_types == ["PER", "address"]
    assert torch.equal(model.fusion.emit.weight[:5], load_checkpoint(bundled / "starter")[0].fusion.emit.weight[:5])
    capsys.readouterr()
    flags = ["--model", str(place.folder / "out"), "--json", "--label-map", "name=PER", "job=O"]
    assert main(["evaluate", str(place.folder / "ner.jsonl"), *flags]) == 0
    scores = json.loads(capsys.readouterr().out)["by_type"]
    assert {label: row["support"] for label, row in scores.items()} == {"PER": 2, "address": 2}


@pytest.mark.parametrize(
    ("task", "flags", "said"),
    [
        ("ner", {"checkpoint": "none"}, "random weights"),
        ("ner", {"lexicon": "words.txt"}, "the pretrained base"),
        ("ner", {"overrides": Recipe(model={"hidden_size": 64})}, "since hidden_size=64 does not fit"),
        ("ner", {"overrides": Recipe(tokenizer={"fold_digits": True})}, "since tokenizer.fold_digits does not fit"),
        ("match", {"overrides": Recipe(encoder="a/bert")}, "a/bert, since another encoder does not fit"),
        ("match", {"overrides": Recipe(model={"encoder_layers": 3})}, "since encoder_layers=3 does not fit"),
        ("ner", {"overrides": Recipe(model={"hidden_size": 16, "hidden_dropout": 0.4})}, "the pretrained base"),
        ("match", {"overrides": Recipe(model={"graph_layers": 1})}, "the pretrained base, since graph_layers=1 does"),
        ("match", {"overrides": Recipe(model={"dropout": 0.3, "max_length": 32})}, "from starter-matcher"),
        ("ner", {"checkpoint": "base", "lexicon": "words.txt"}, "the pretrained base"),
    ],
)
def test_a_run_says_what_it_starts_from(base, caplog, task, flags, said):
    job = Job(task, "out", **flags)
    with caplog.at_level("INFO"):
        chosen = make_plan(job).start
    assert said in caplog.text and (chosen is not None) == said.startswith(("the pretrained base", "from starter"))


def test_a_folder_called_base_is_not_the_default(base, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part in tiny_cgn(hidden_size=8):
        part.save_pretrained("base")
    assert make_plan(Job("ner", "out")).start.config.hidden_size == 16


@pytest.mark.parametrize("name", [name for name in recipe_names() if name.endswith("-paper")])
def test_a_papers_recipe_takes_neither_the_base_nor_symmetry(base, name):
    recipe = read_recipe(name)
    assert make_plan(Job(recipe.task, "out", recipe=name)).start is None
    assert recipe.task == "ner" or recipe.model["symmetric"] is False


@pytest.mark.parametrize(("model", "decoder"), [({}, "span"), ({"fusion": "linear_scores"}, "crf")])
@pytest.mark.parametrize("start", ["none", "base"])
def test_a_new_head_is_the_span_decoder_if_that_fits(start, model, decoder):
    job = Job("ner", "out", checkpoint=start, overrides=Recipe(model=model))
    assert make_plan(job).recipe.model["decoder"] == decoder


def test_from_base_is_ready_for_a_stock_trainer(place, base):
    model, tokenizer = from_base("ner", ["PER", "LOC"], texts=["阿司匹林"])
    assert_kept(model.state_dict(), base)
    assert model.config.entity_types == ["PER", "LOC"] and tokenizer.unk_token_id not in tokenizer.encode("阿司匹林")
    corpus, preprocess = load_corpus(place.folder / "ner.jsonl"), NerPreprocessor(tokenizer, model.config.label2id)
    rows = corpus.map(preprocess, batched=True, remove_columns=corpus.column_names)
    args = TrainingArguments(place.folder / "out", max_steps=2, save_strategy="no", use_cpu=True)
    Trainer(model, args, DataCollatorForTokenClassification(tokenizer), rows).train()
    assert model.spans.widths.weight.any()


@pytest.mark.parametrize(("labels", "kind"), [(None, "binary"), ("graded", "regression"), (list("甲乙丙"), "classes")])
def test_from_base_gives_a_matcher(base, labels, kind):
    model, tokenizer = from_base("match", labels)
    assert_kept(model.state_dict(), base)
    assert model.config.kind == kind
    assert model(**tokenizer("怎么还款", "如何还钱", return_tensors="pt")).logits.isfinite().all()


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [("PER", {}, "a list of entity types"), (["PER"], {"hidden_size": 64}, "hidden_size=64 does not fit the base")],
)
def test_from_base_refuses_what_does_not_fit(base, labels, settings, message):
    with pytest.raises(InputError, match=message):
        from_base("ner", labels, **settings)
