import gzip
import io
import sys

import pytest

from hf_lattice.io import text_files
from hf_lattice.io.errors import InputError
from hf_lattice.io.text_files import read_lines

from .samples import PAIRS, SENTENCES, columns, json_lines, table

ENCODINGS = ["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize(
    ("encoding", "end", "pack"),
    [*((own, "\r\n", bytes) for own in ENCODINGS), ("utf-16", "\r", gzip.compress), ("gb18030", "\n", gzip.compress)],
)
def test_every_way_of_saving_gives_the_same_records(read, encoding, end, pack):
    for text, records in [(columns(), SENTENCES), (table(), PAIRS), (json_lines(SENTENCES), SENTENCES)]:
        assert read(pack(text.replace("\n", end).encode(encoding))).records == records


def test_only_lf_and_cr_end_a_line(save):
    line = "甲\u2028乙\x85丙\x0c丁\x1c戊\0"
    assert list(read_lines(save(f"{line}\n\n末"))) == [(1, line), (2, ""), (3, "末")]


@pytest.mark.parametrize("size", [5, 6, 7, 8])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_chunks_may_cut_a_character_or_a_line_end(save, monkeypatch, size, pack):
    monkeypatch.setattr(text_files, "_CHUNK", size)
    lines = ["北京𠮷", "", "ab", "上海"] * 20
    assert [line for _, line in read_lines(save(pack("\r\n".join(lines).encode())), "utf-8")] == lines


def test_big5_is_not_taken_for_gb18030(save):
    text = "我們今天去圖書館看書，然後到臺北車站搭火車回家。這是一個很好的學校，學生都喜歡在這裡讀書。"
    assert list(read_lines(save(f"{text}\n".encode("big5")))) == [(1, text)]


@pytest.mark.parametrize("encoding", ["gb18030", "big5", "utf-16"])
@pytest.mark.parametrize("text", ["巴金\n老舍", "北京", "今天天空很美\n" * 9 + "明天下雨"], ids=len)
def test_a_short_file_needs_no_flag(save, encoding, text):
    assert [line for _, line in read_lines(save(text.encode(encoding)))] == text.split("\n")


def test_a_damaged_character_is_named_by_its_line(save):
    path = save("北京欢迎你\n".encode() + "上海".encode()[:-1] + "\n广州\n".encode())
    with pytest.raises(InputError, match=r"corpus:2: .*--encoding"):
        list(read_lines(path))


def test_gzip_of_several_members_and_gzip_cut_short(save):
    packed = gzip.compress("甲\n".encode()) + gzip.compress("乙\n".encode())
    assert list(read_lines(save(packed))) == [(1, "甲"), (2, "乙")]
    with pytest.raises(InputError, match="cut short"):
        list(read_lines(save(packed[:-3])))


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_encoding(save, name):
    with pytest.raises(InputError, match="unknown encoding"):
        list(read_lines(save("x"), name))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress("北京欢迎你\r".encode("gb18030")))))
    assert list(read_lines("-")) == [(1, "北京欢迎你")]


def test_an_encoding_other_than_utf8_is_logged(save, caplog):
    caplog.set_level("INFO")
    assert [line for _, line in read_lines(save("巴金\n老舍\n張愛玲".encode("cp950")))] == ["巴金", "老舍", "張愛玲"]
    assert "reading as big5hkscs; --encoding" in caplog.text
