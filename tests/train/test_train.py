import json
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from transformers import AutoModel

from hf_lattice.cli.main import main
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.runtime.loading import load_pipeline
from hf_lattice.train.adversary import adversarial_step
from hf_lattice.train.recipe import read_recipe, recipe_names
from tests.tiny import PAIRS, SENTENCES, save_tiny_bert, sentence
from tests.train.runs import no_dropout

both_tasks = pytest.mark.parametrize("task", ["ner", "match"])


@both_tasks
def test_a_run_learns_and_leaves_a_whole_folder(place, task, capsys):
    corpus = place.folder / f"{task}.jsonl"
    metrics = place.train(task, "--epochs", 15, "--patience", 0, "--test", corpus, *no_dropout(task))
    assert metrics["test"]["f1"] == 1 and "f1" in capsys.readouterr().out
    names = {path.name for path in (place.folder / "out").iterdir() if path.suffix != ".py"}
    reranker = {"1_Dense", "modules.json", "sentence_bert_config.json", "config_sentence_transformers.json"}
    assert names - (reranker if task == "match" else set()) == {
        "README.md",
        "metrics.json",
        "config.json",
        "model.safetensors",
        "lexicon.safetensors",
        "added_words.json",
        "tokenizer.json",
        "tokenizer_config.json",
    }
    assert main(["evaluate", "--model", str(place.folder / "out"), str(corpus), "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= metrics["test"].items()
    card = ModelCard.load(place.folder / "out" / "README.md")
    assert [result.metric_value for result in card.data.eval_results if result.metric_type == "f1"] == [1, 1]
    assert str(place.folder) not in card.content


@both_tasks
def test_one_seed_gives_one_result(place, task):
    runs = [place.train(task, "--seed", seed, output=name) for name, seed in (("a", 3), ("b", 3), ("c", 4))]
    torch.testing.assert_close(place.weights("a"), place.weights("b"), atol=0, rtol=0)
    assert runs[0]["dev"] == runs[1]["dev"]
    assert any(not torch.equal(tensor, place.weights("c")[name]) for name, tensor in place.weights("a").items())


@pytest.mark.oldest
@both_tasks
def test_accumulation_takes_the_step_of_a_larger_batch(place, task):
    one_step = [*no_dropout(task), "--max-steps", 1, "--optim", "sgd", "--warmup-steps", 0, "--max-grad-norm", 0]
    place.train(task, *one_step, "--per-device-train-batch-size", 8, output="whole")
    place.train(task, *one_step, "--gradient-accumulation-steps", 4, output="parts")
    torch.testing.assert_close(place.weights("whole"), place.weights("parts"), atol=1e-6, rtol=0)


@pytest.mark.oldest
@both_tasks
def test_a_pretrained_encoder_has_its_own_rate_and_gains_characters(place, task):
    encoder = save_tiny_bert(place.folder / "bert")
    place.train(task, "--encoder", encoder, "--encoder-learning-rate", 0)
    model, tokenizer = load_checkpoint(place.folder / "out")
    trained = model.encoder.state_dict()
    for name, before in AutoModel.from_pretrained(encoder).state_dict().items():
        if name in trained:
            assert torch.equal(trained[name][: len(before)], before)
    assert tokenizer.unk_token_id == 2 and 2 not in tokenizer.encode("张三 在北京")
    assert any(tensor.any() for name, tensor in place.weights().items() if name.endswith("lengths.weight"))


def test_frozen_layers_and_all_below_them_stay_as_they_were(place):
    bert = save_tiny_bert(place.folder / "bert")
    place.train("ner", "--encoder", bert, "--frozen-layers", 1, "--encoder-learning-rate", 0.01)
    before, after = AutoModel.from_pretrained(bert), load_checkpoint(place.folder / "out")[0].encoder
    for name, weight in after.named_parameters():
        if weight.dim() == 2:
            old = before.get_parameter(name)
            assert torch.equal(weight[: len(old)], old) == name.startswith(("embeddings.", "encoder.layer.0.")), name


def test_the_kept_weights_are_the_running_average(place):
    steady = [*no_dropout("ner"), "--lr-scheduler-type", "constant", "--eval-strategy", "no", "--max-steps"]
    for steps in (6, 7):
        place.train("ner", *steady, steps, "--average-weights", "false", output=f"raw-{steps}")
    place.train("ner", *steady, 7, "--average-weights", "true")
    sixth, seventh, kept = (place.weights(name)["spans.classifier.weight"] for name in ("raw-6", "raw-7", "out"))
    torch.testing.assert_close(kept, sixth / 7 + seventh * 6 / 7)
    assert not torch.allclose(kept, seventh)


@both_tasks
def test_adversarial_training_changes_the_step_only_by_its_push(place, task):
    step = ["--max-steps", 1, "--optim", "sgd", "--warmup-steps", 0, "--max-grad-norm", 0, "--weight-decay", 0]
    place.train(task, *step, "--learning-rate", 0.2, output="plain")
    place.train(task, *step, "--learning-rate", 0.1, "--adversarial", 1e-9, output="faint")
    place.train(task, *step, "--learning-rate", 0.1, "--adversarial", 0.5, output="strong")
    torch.testing.assert_close(place.weights("plain"), place.weights("faint"))
    assert any(
        not torch.allclose(weight, place.weights("plain")[name]) for name, weight in place.weights("strong").items()
    )


def test_the_adversary_pushes_uphill_by_its_strength():
    embeddings, slope, seen = torch.nn.Embedding(1, 2), torch.tensor([0.6, -0.8]), []

    def step():
        seen.append(embeddings(torch.tensor(0)))
        (loss := 7 * seen[-1] @ slope).backward()
        return loss

    adversarial_step(step, embeddings, 0.1)
    torch.testing.assert_close(seen[1] - seen[0], 0.1 * seen[0].norm() * slope)


def test_mixed_precision_trains(place):
    assert place.train("ner", "--bf16", "--epochs", 8, *no_dropout("ner"))["dev"]["f1"] > 0.5


def test_the_best_checkpoint_is_kept_and_patience_stops_the_run(place):
    run = place.train("ner", "--epochs", 60, "--patience", 2, *no_dropout("ner"), "--lr-scheduler-type", "constant")[
        "run"
    ]
    assert run["steps"] == run["best_step"] + 2 * 4 < 240
    place.train(
        "ner", "--max-steps", run["best_step"], *no_dropout("ner"), "--lr-scheduler-type", "constant", output="short"
    )
    torch.testing.assert_close(place.weights(), place.weights("short"), atol=0, rtol=0)


def test_a_dev_set_is_held_out(place):
    data = place.train("ner", "--dev-share", 0.25, dev=False)["run"]["data"]
    assert data["dev"]["held_out"] and data["train"]["records"] + data["dev"]["records"] == 8


def test_a_data_set_of_tokens_and_tags_trains(place):
    from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value

    features = Features({"tokens": List(Value("string")), "ner_tags": List(ClassLabel(names=["B-LOC", "O", "I-LOC"]))})
    rows = Dataset.from_dict({"tokens": [["在", "北", "京"]] * 3, "ner_tags": [[1, 0, 2]] * 3}, features)
    DatasetDict(train=rows, validation=rows.select([0])).save_to_disk(place.folder / "set")
    assert main(["train", "ner", *place.flags("ner", "--dataset", place.folder / "set", dev=False)[1:]]) == 0
    metrics = json.loads((place.folder / "out" / "metrics.json").read_text())
    assert metrics["run"]["labels"] == ["LOC"] and metrics["dev"]["support"] == 1


@pytest.mark.parametrize("pretrained", [False, True])
def test_long_documents_train_and_every_entity_counts(place, pretrained):
    records = [
        SENTENCES[1],
        sentence("今天天气很好。" * 428 + "张三在北京", ("张三", "PER"), ("北京", "LOC")),
        SENTENCES[5],
    ]
    place.corpus("ner", records)
    encoder = ["--encoder", save_tiny_bert(place.folder / "bert")] if pretrained else []
    assert place.train("ner", *encoder, "--epochs", 1)["dev"]["support"] == 5


def test_partly_labelled_sentences_teach_no_false_outside(place):
    partial = [sentence("张三在北京工作", entity) | {"partial": True} for entity in (("张三", "PER"), ("北京", "LOC"))]
    place.corpus(
        "ner",
        [*partial * 3, sentence("张三在北京工作") | {"unknown": [{"start": 0, "end": 2}, {"start": 3, "end": 5}]}],
    )
    place.train("ner", "--epochs", 15, "--eval-strategy", "no", *no_dropout("ner"))
    found = load_pipeline(place.folder / "out")("张三在北京工作")
    assert [entity["word"] for entity in found if entity["score"] > 0.9] == ["张三", "北京"]


def test_a_label_that_train_lacks_is_missed_with_a_warning(place, capsys):
    dev = place.corpus("dev", [sentence("在希尔顿", ("希尔顿", "HOTEL"))])
    assert place.train("ner", "--dev", dev)["dev"]["by_type"]["HOTEL"] == {
        "precision": 0,
        "recall": 0,
        "f1": 0,
        "support": 1,
    }
    assert "HOTEL" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "score", "outputs"), [(["甲", "乙", "丙", "乙"], "accuracy", 3), ([4.5, 0.5, 3.5, 0.0], "spearman", 1)]
)
def test_classes_and_grades(place, labels, score, outputs):
    place.corpus("match", [pair | {"label": label} for pair, label in zip(PAIRS, labels, strict=True)] * 2)
    assert place.train("match", "--epochs", 12, "--patience", 0, *no_dropout("match"))["dev"][score] == pytest.approx(1)
    assert len(load_pipeline(place.folder / "out")(("怎么还款", "如何还钱"), top_k=None)) == outputs


def test_a_tuned_threshold_is_saved(place):
    dev = place.train("match", "--tune-threshold", "--swap-pairs", "--max-steps", 1)["dev"]
    assert load_checkpoint(place.folder / "out")[0].config.threshold == dev["threshold"] != 0.5
    assert dev["accuracy"] >= dev["untuned"]["accuracy"]


def test_labels_stay_text_in_the_card(place):
    place.corpus("ner", [sentence("在北京", ("北京", "<img src=x>|*a*"))] * 2)
    place.train("ner", "--hub-token", "hf_secret")
    assert "&#60;img src=x&#62;&#124;&#42;a&#42;" in (card := (place.folder / "out" / "README.md").read_text("utf-8"))
    assert "<img" not in card and "hf_secret" not in (place.folder / "out" / "metrics.json").read_text("utf-8")


@pytest.mark.parametrize("name", recipe_names())
def test_every_recipe_runs(place, name):
    recipe = read_recipe(name)
    encoder = ["--encoder", save_tiny_bert(place.folder / "bert")] if recipe.encoder else ["--from", "none"]
    encoder += ["--frozen-layers", 1] if recipe.training.get("frozen_layers") else []
    assert place.train(recipe.task, "--recipe", name, "--epochs", 1, *encoder)["run"]["recipe"] == name
    assert (Path(__file__).parents[2] / "training" / "recipes" / f"{name}.yaml").is_file()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--recipe", "wiebo"], "no such recipe or file; the recipes are bq,"),
        (["--recipe", "lcqmc"], "this recipe is for `train match`"),
        (["--set", "graph=[]"], "no setting 'graph'; did you mean 'graphs'?"),
        (["--set", "hidden_size=big"], "hidden_size takes a whole number, not 'big'"),
        (["--set", "training.lerning_rate=1"], "did you mean 'learning_rate'?"),
        (["--set", "word_dropout=-1"], "word_dropout must be at least 0"),
        (["--set", "white_space_in_entities=1"], "white_space_in_entities takes text, not 1"),
        (["--frozen-layers", "2"], "frozen_layers needs a pretrained encoder"),
        (["--from", "./nowhere"], "no such folder"),
        (["--train", "{}/match.jsonl"], "match.jsonl: holds pairs, and entities are needed"),
        (["--lexicon", "{}/absent"], "absent: no such lexicon file"),
    ],
)
def test_a_mistake_gets_one_message(place, capsys, flags, message):
    assert main(["train", "ner", *place.flags("ner", *(flag.format(place.folder) for flag in flags))]) == 1
    assert message in capsys.readouterr().err and not (place.folder / "out").exists()
