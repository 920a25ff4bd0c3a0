import errno
import gzip
import json
import os
import stat

import pytest

from hf_lattice.cli.main import main
from hf_lattice.io.errors import InputError
from hf_lattice.io.output import atomic_folder, atomic_path, json_line, open_output

posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes and links")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix
@pytest.mark.parametrize("permissions", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path, permissions):
    (old := tmp_path / "old").write_text("old")
    old.chmod(permissions)
    (tmp_path / "link").symlink_to(old)
    with atomic_path(tmp_path / "link") as partial:
        partial.write_text("new")
        assert (old.read_text(), mode(partial)) == ("old", 0o600)
    assert (old.read_text(), mode(old), (tmp_path / "link").is_symlink()) == ("new", permissions, True)


@posix
def test_a_folder_keeps_permissions_and_other_files(tmp_path):
    for name in ("config.json", "notes"):
        (tmp_path / name).write_text("old")
    (tmp_path / "config.json").chmod(0o640)
    with atomic_folder(tmp_path) as staging:
        (staging / "config.json").write_text("new")
        (staging / "weights").touch(0o600)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "config.json": "new",
        "notes": "old",
        "weights": "",
    }
    assert (mode(tmp_path / "config.json"), mode(tmp_path / "weights")) == (0o640, mode(tmp_path / "notes"))


@pytest.mark.parametrize("in_folder", [False, True])
def test_a_full_disk_is_named_and_leaves_what_was_there(tmp_path, in_folder):
    (old := tmp_path / "config.json").write_text("old")
    writer = atomic_folder(tmp_path) if in_folder else atomic_path(old)
    with pytest.raises(OSError, match="could not be written, as the disk is full"), writer as partial:
        (partial / "config.json" if in_folder else partial).write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert (os.listdir(tmp_path), old.read_text()) == (["config.json"], "old")


def test_a_failure_leaves_no_new_folder(tmp_path):
    with pytest.raises(KeyError), atomic_folder(tmp_path / "new"):
        raise KeyError
    assert not os.listdir(tmp_path)


def test_a_folder_replaces_no_input(tmp_path):
    (words := tmp_path / "vocab.txt").write_text("mine")
    for source in (words, tmp_path):
        with pytest.raises(InputError, match="is also the input"), atomic_folder(tmp_path, sources=[source]) as staging:
            (staging / "vocab.txt").write_text("new")
    assert words.read_text() == "mine"


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json", "index/index.safetensors"])
def test_no_result_replaces_a_file_of_a_model_or_an_index(tmp_path, name):
    (tmp_path / "index").mkdir()
    for file in ("config.json", "model.safetensors", name):
        (tmp_path / file).touch()
    with pytest.raises(InputError, match="a part of a model or an index"), open_output(tmp_path / name, overwrite=True):
        pass


def test_a_name_that_is_taken_during_the_run_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="already exists"), open_output(tmp_path / "out"):
        (tmp_path / "out").write_text("theirs")
    assert (tmp_path / "out").read_text() == "theirs"


def test_every_command_spares_every_file_that_its_flags_name(tmp_path, capsys):
    (words := tmp_path / "words").write_text("北京\n", "utf-8")
    for command in (["lexicon", "build", "--words", "jieba"], ["dedupe"], ["tag", "京", "--patterns"], ["convert"]):
        assert main([*command, str(words), "--output", str(words), "--overwrite"]) == 1
        assert "is also the input" in capsys.readouterr().err


def test_a_folder_that_is_named_like_a_format_is_no_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").write_text("还款\t还钱\t1\n", "utf-8")
    (tmp_path / "csv").mkdir()
    (tmp_path / "csv" / "out").touch()
    assert main(["convert", "in", "--to", "csv", "--output", "csv/out", "--overwrite"]) == 0


def test_json_lines_hold_any_text(tmp_path):
    text = "京\ud83d\u2028\x85😀"
    with open_output(tmp_path / "out.gz") as file:
        file.write(json_line(text))
    [line] = gzip.decompress((tmp_path / "out.gz").read_bytes()).decode().splitlines()
    assert json.loads(line) == text
