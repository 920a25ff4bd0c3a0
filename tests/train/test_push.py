"""`train --push-to-hub` and `push`, with the real client and a loopback Hub."""

import json
import os
import shlex
import shutil
import stat

import pytest
from huggingface_hub import ModelCard

from hf_lattice.cli.main import main
from hf_lattice.train.trainer import LatticeTrainer
from tests.loopback_hub import TOKEN
from tests.tiny import save_tiny_bert, tiny_cgn
from tests.train.runs import RECORDS, Workplace
from tests.train.test_faults import Killed, fail_at

SHORT = ["--max-steps", 1]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    place = Workplace(tmp_path_factory.mktemp("finished"))
    place.train("ner", *SHORT)
    return place.folder / "out"


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_a_private_branch_gets_the_model_and_nothing_private(hub, api, tmp_path, monkeypatch):
    (home := tmp_path / "alice").mkdir()
    place = Workplace(home)
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    corpus, bert = place.corpus("训练集", RECORDS["ner"]), save_tiny_bert(home / "bert")
    flags = [f"--train={corpus}", "--encoder", bert, "--set", f"lexicon.words=[{home}/words.txt]", *SHORT]
    flags += ["--push-to-hub", "tiny", "--hub-private-repo", "--hub-revision", "v2", "--hub-token", TOKEN]
    with monkeypatch.context() as patch, pytest.raises(Killed):
        fail_at(patch, LatticeTrainer, "_unwrap", 1, Killed)
        place.train("ner", *flags)
    assert not any(TOKEN.encode() in file.read_bytes() for file in (home / "out").rglob("*") if file.is_file())
    place.train("ner", *flags)
    pushed = hub.files("tester/tiny", revision="v2")
    assert api.model_info("tester/tiny").private and not hub.files("tester/tiny")
    assert pushed.keys() == {file.name for file in (home / "out").iterdir()}
    assert not [name for name, content in pushed.items() if b"alice" in content or TOKEN.encode() in content]
    card = ModelCard(pushed["README.md"].decode())
    assert "训练集.jsonl" in card.text and 'model="tester/tiny", revision="v2"' in card.text


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_all_files_have_the_mode_that_the_umask_gives(finished, tmp_path):
    (tmp_path / "new").touch()
    assert {stat.S_IMODE(file.stat().st_mode) for file in [*finished.iterdir(), tmp_path / "new"]} == {
        stat.S_IMODE((tmp_path / "new").stat().st_mode)
    }


def test_a_public_repo_is_refused_when_a_private_one_is_asked_for(hub, api, place, finished, capsys):
    api.create_repo("tiny")
    assert main(["train", "ner", *place.flags("ner", "--push-to-hub", "tiny", "--hub-private-repo", "true")]) == 1
    assert main(["push", str(finished), "tiny", "--private"]) == 1
    assert capsys.readouterr().err.count("tester/tiny: exists and is public") == 2
    assert not hub.files("tester/tiny") and not (place.folder / "out").exists()


def test_a_wrong_token_is_found_before_the_training(hub, place, capsys):
    assert main(["train", "ner", *place.flags("ner", "--push-to-hub", "tiny", "--hub-token", "hf_wrong")]) == 1
    assert "hf auth login" in capsys.readouterr().err and not (place.folder / "out").exists()


@pytest.mark.parametrize("request_path", ["validate-yaml", "/commit/"])
def test_a_lost_connection_leaves_the_scores_the_model_and_a_way_on(hub, place, monkeypatch, capsys, request_path):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # The client's waits between attempts.
    hub.hang_up_on(request_path)
    assert main(["train", "ner", *place.flags("ner", *SHORT, "--push-to-hub", "tiny", "--hub-private-repo")]) == 1
    out, err = capsys.readouterr()
    assert "f1" in out and f"the model is saved in {place.folder / 'out'}" in err and "Traceback" not in err
    hub.hang_up_on(None)
    assert main(shlex.split(err.rpartition("To push it: hf-lattice ")[2])) == 0
    assert hub.files("tester/tiny") == {file.name: file.read_bytes() for file in (place.folder / "out").iterdir()}


def test_push_takes_only_the_checkpoint_and_keeps_edits_to_the_card(hub, copy, capsys):
    names = {file.name for file in copy.iterdir()}
    (copy / "customers.csv").write_text("private")
    (copy / "training_args.bin").write_text("private")
    with (copy / "README.md").open("a") as card:
        card.write("My own words.\n")
    assert main(["push", str(copy), "team/tiny"]) == 0
    pushed = hub.files("team/tiny")
    assert pushed.keys() == names and "not pushed: customers.csv, training_args.bin" in capsys.readouterr().err
    assert b'model="team/tiny"' in pushed["README.md"] and pushed["README.md"].endswith(b"My own words.\n")


def test_push_names_no_folder_that_another_program_recorded(hub, copy):
    config = json.loads((copy / "config.json").read_bytes())
    (copy / "config.json").write_text(json.dumps(config | {"_name_or_path": "/home/alice/tagger"}))
    assert main(["push", str(copy), "tiny"]) == 0
    assert json.loads(hub.files("tester/tiny")["config.json"])["_name_or_path"] == "tagger"


@pytest.mark.parametrize("flags", [[], ["--public"]])
def test_a_new_repo_is_private_unless_it_is_to_be_public(hub, api, place, finished, flags):
    assert main(["push", str(finished), "pushed", *flags]) == 0
    place.train("ner", *SHORT, "--push-to-hub", "trained", *flags)
    assert api.model_info("tester/pushed").private == api.model_info("tester/trained").private == (not flags)


@pytest.mark.parametrize("options", [{}, {"private": False}])
def test_push_to_hub_makes_a_private_repo_too(hub, api, options):
    for name, part in zip(("model", "tokenizer"), tiny_cgn(), strict=True):
        part.push_to_hub(name, **options)
        assert api.model_info(f"tester/{name}").private == (not options)


def test_a_matchers_reranker_files_are_pushed_and_go_with_it(hub, place, finished):
    place.train("match", *SHORT, "--push-to-hub", "tiny")
    assert {"modules.json", "1_Dense/config.json", "1_Dense/model.safetensors"} <= hub.files("tester/tiny").keys()
    assert main(["push", str(finished), "tiny"]) == 0
    assert not [name for name in hub.files("tester/tiny") if "/" in name or name == "modules.json"]


def test_an_export_and_a_checkpoint_replace_each_other(hub, api, finished, tmp_path):
    assert main(["export", "--model", str(finished), "--output", str(tmp_path / "export")]) == 0
    api.upload_file(path_or_fileobj=b"mine", path_in_repo="notes.txt", repo_id=api.create_repo("tiny").repo_id)
    for folder in (finished, tmp_path / "export", finished):
        assert main(["push", str(folder), "tiny"]) == 0
        left = hub.files("tester/tiny").keys() - set(os.listdir(folder))
        assert {name for name in left if not name.endswith((".py", ".md"))} == {"notes.txt"}


@pytest.mark.parametrize("missing", ["config.json", "model.safetensors", "lexicon.safetensors"])
def test_push_refuses_an_unfinished_folder_before_it_makes_a_repo(hub, api, copy, capsys, missing):
    (copy / missing).unlink()
    assert main(["push", str(copy), "tiny"]) == 1
    assert "not a finished checkpoint" in capsys.readouterr().err and not api.repo_exists("tester/tiny")
