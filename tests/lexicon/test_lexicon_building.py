import os

import numpy as np
import pytest
import torch

from hf_lattice import Lexicon, build_lexicon
from hf_lattice.cli.main import main
from hf_lattice.lexicon import building, encoder_vectors
from hf_lattice.lexicon.building import load_lexicon
from hf_lattice.lexicon.encoder_vectors import EncoderVectors
from hf_lattice.lexicon.word_lists import WordEntry
from tests.tiny import WORDS, save_tiny_bert


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_LATTICE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "list.txt").write_text("机场 5 n\n北京 90 ns\n离开 40 v\n", "utf-8")
    (tmp_path / "a.vec").write_text("3 2\n北京 3 4\n京 1 0\n天气 0 2\n", "utf-8")
    (tmp_path / "b.vec").write_text("机场 0.5 0.5 0.5\n北京 -2.0 2.0 2.0\n", "utf-8")
    return tmp_path


def test_the_default_is_jieba(monkeypatch):
    monkeypatch.setattr(building, "jieba_entries", lambda: [WordEntry("北京", 9, "ns")])
    assert (build_lexicon().words, build_lexicon().vectors) == (["北京"], None)


def test_a_save_that_fails_leaves_the_old_lexicon_and_its_permissions(tmp_path, monkeypatch):
    Lexicon(["北京"]).save(path := tmp_path / "built")
    path.chmod(0o640)
    Lexicon(["上海"]).save(path)

    def fill_the_disk(file, content):
        file.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(type(path), "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        Lexicon(["广州"]).save(path)
    assert (Lexicon.load(path).words, list(tmp_path.iterdir())) == (["上海"], [path])
    assert os.name != "posix" or path.stat().st_mode & 0o777 == 0o640


def test_sources_are_joined_side_by_side(files):
    lexicon = build_lexicon(
        files / "list.txt", vectors=[files / "a.vec", files / "b.vec"], character_vectors=files / "a.vec"
    )
    assert lexicon.words == ["北京", "天气", "机场", "离开"]
    assert lexicon.frequencies.tolist() == [90, 0, 5, 40]
    expected = [[0.849, 1.131, -1, 1, 1], [0, 1.414, 0, 0, 0], [0, 0, 1, 1, 1]]
    np.testing.assert_allclose(lexicon.vectors, expected, atol=2e-3)
    assert lexicon.characters == "京"


def test_each_kind_of_file_is_recognised(files):
    assert main(["lexicon", "build", "--vectors", str(files / "a.vec"), "--output", str(files / "built")]) == 0
    assert load_lexicon(files / "built").words == load_lexicon(files / "a.vec").words == ["北京", "天气"]
    assert load_lexicon(files / "list.txt").tag_names == ["n", "ns", "v"]


def test_an_existing_lexicon_is_not_overwritten(files, capsys):
    assert main(["lexicon", "build", "--words", str(files / "list.txt"), "--output", str(files / "a.vec")]) == 1
    assert "--overwrite" in capsys.readouterr().err and (files / "a.vec").read_text("utf-8").startswith("3 2")


def test_an_encoder_gives_the_frequent_words_vectors_once(files, monkeypatch):
    encoder = save_tiny_bert(files / "bert")
    first = build_lexicon(files / "list.txt", encoder=encoder, encoder_words=2, size=4, character_size=5)
    assert first.words == ["北京", "离开", "机场"] and first.vectors.shape == (2, 4)
    assert first.character_vectors.shape == (len(first.characters), 5) and "北" in first.characters
    monkeypatch.setattr(EncoderVectors, "_compute", lambda *_: pytest.fail("the cache was missed"))
    assert (build_lexicon(files / "list.txt", encoder=encoder, encoder_words=2, size=4).vectors == first.vectors).all()


def test_a_word_keeps_its_vector_through_shuffling_and_batching(files):
    drawn = EncoderVectors(save_tiny_bert(files / "bert"))
    forward, backward = (torch.tensor(drawn.words(words, 6)).float() for words in (WORDS, WORDS[::-1]))
    torch.testing.assert_close(forward @ forward.T, (backward @ backward.T).flip(0, 1), atol=0.05, rtol=0)


def test_bf16_is_the_default_where_native_and_has_its_own_cache_entry(files, monkeypatch):
    encoder = save_tiny_bert(files / "bert")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    (files / "many.txt").write_text("\n".join(WORDS), "utf-8")

    def vectors(native, *flags):
        monkeypatch.setattr(encoder_vectors, "cpu_has_bf16", lambda: native)
        sources = ["--words", files / "many.txt", "--encoder", encoder, "--size", 6, "--output", files / "built"]
        assert main(["lexicon", "build", "--overwrite", *map(str, sources), *flags]) == 0
        table = Lexicon.load(files / "built").vectors.astype(np.float32)
        return table @ table.T / 6, len(list((files / "cache").iterdir()))

    (half, _), (full, entries) = vectors(True), vectors(True, "--no-encoder-bf16")
    assert entries == 2 and 0 < abs(half - full).max() < 0.1
    emulated, entries = vectors(False)
    assert entries == 2 and (emulated == full).all()
