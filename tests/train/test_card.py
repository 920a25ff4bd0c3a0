"""What the model card says, and what a run must not record."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.hub.card import dataset_id, license_of, render_card
from hf_lattice.hub.privacy import public_command
from hf_lattice.models.configuration_version import OLDEST_TRANSFORMERS
from hf_lattice.runtime.loading import load_pipeline
from hf_lattice.runtime.locating import locate
from tests.train.runs import RECORDS, Workplace, no_dropout


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    place = Workplace(tmp_path_factory.mktemp("card"))
    test = place.corpus("exam", RECORDS["ner"])
    return place.folder / "out", place.train("ner", "--test", test, "--epochs", 5, *no_dropout("ner"), dev=False)


def card_with(metrics, **facts):
    return ModelCard(render_card(metrics | {"run": metrics["run"] | facts}, "tiny"))


def test_each_score_is_credited_to_its_own_file(run):
    card = ModelCard.load(run[0] / "README.md")
    sources = {result.dataset_split: result.dataset_name for result in card.data.eval_results}
    assert (
        sources == {"dev": "held out of ner.jsonl", "test": "exam.jsonl"} and "| test | exam.jsonl | 8 |" in card.text
    )


def test_the_card_names_the_settings_and_the_version_that_it_needs(run):
    text = (run[0] / "README.md").read_text("utf-8")
    assert "num_train_epochs 5" in text and "word_dropout 0" in text and "the defaults" not in text
    assert "5 epochs in batches of 2" in text
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert f"`transformers>={OLDEST_TRANSFORMERS}`" in text
    assert f"transformers>={OLDEST_TRANSFORMERS}" in [wanted.partition(",")[0] for wanted in project["dependencies"]]


def test_the_sample_shows_the_models_real_output(run):
    given, shown = re.search(r"print\(pipe\((.*)\)\)\n# (.*)", (run[0] / "README.md").read_text("utf-8")).groups()
    found = load_pipeline(run[0])(json.loads(given))
    assert found and json.loads(shown) == [pytest.approx(entity, abs=1e-4) for entity in found]


@pytest.mark.parametrize(
    ("facts", "phrases"),
    [
        ({}, ["no pretrained model, but its lexicon has pretrained word vectors", "no teacher and no extra text"]),
        ({"from": "base", "from_bundled": True}, ["base, which was pretrained on raw text", "no teacher"]),
        ({"from": "base"}, ["fine-tuned from the pretrained model base, and"]),
        ({"encoder": "team/bert"}, ["the pretrained encoder team/bert"]),
        ({"teacher": {"name": "big", "extra_text": []}}, ["the teacher big labelled", "made from the training corpus"]),
        ({"teacher": {"name": "big", "extra_text": ["chat.txt"]}}, ["the teacher big", "extra text of chat.txt"]),
    ],
)
def test_the_card_says_what_its_scores_rest_on(run, facts, phrases):
    text = card_with(run[1], **facts).text
    assert all(phrase in text for phrase in phrases) and ("no teacher" in text) == ("teacher" not in facts)


def test_a_licence_is_handed_down(run, place):
    assert ModelCard.load(run[0] / "README.md").data.license is None
    place.train("ner", "--max-steps", 1, output="parent")
    (place.folder / "parent" / "README.md").write_text("---\nlicense: cc-by-nc-sa-4.0\n---\n")
    place.train("ner", "--max-steps", 1, "--from", place.folder / "parent")
    card = ModelCard.load(place.folder / "out" / "README.md")
    assert card.data.license == "cc-by-nc-sa-4.0" and "shared on the same terms" in card.text
    (place.folder / "out" / "README.md").unlink()
    assert license_of(str(place.folder / "out")) == {"license": "cc-by-nc-sa-4.0"}


@pytest.mark.parametrize(("start", "license"), [("base", "apache-2.0"), ("starter", "cc-by-sa-4.0")])
def test_the_bundled_models_hand_down_theirs(run, start, license):
    assert card_with(run[1], **{"from": start, "license": license_of(locate(start))}).data.license == license


@given(st.text("ab1训练 ./_-\né"))
def test_any_name_gives_a_data_set_id_that_the_hub_takes(name):
    assert re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", dataset_id(name), re.ASCII)


@pytest.mark.parametrize(
    ("typed", "public"),
    [
        ("--train /home/alice/a.txt --dev=/home/alice/b.txt", "--train a.txt --dev=b.txt"),
        ("--train '/Users/alice/my files/a.txt' ~alice/b.txt ../alice/c.txt", "--train a.txt b.txt c.txt"),
        (r"--train 'C:\Users\alice\a.txt' --output /home/alice/out/", "--train a.txt --output out"),
        ("--set 'lexicon.words=[jieba, /home/alice/a.txt]'", "--set 'lexicon.words=[jieba,a.txt]'"),
        ("--hub-token hf_a --hub_token=hf_b", "--hub-token ... --hub_token=..."),
        ("--set training.hub_token=hf_c", "--set training.hub_token=..."),
        ("--train data/a.txt --encoder team/bert", "--train data/a.txt --encoder team/bert"),
    ],
)
def test_a_recorded_command_names_no_user_and_no_token(typed, public):
    assert public_command(typed) == public
