import gzip
import os
import struct
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon import word2vec
from hf_lattice.lexicon.word2vec import is_vector_file, read_vectors

WORDS = ["北京", "扬\u3000姚", "2019", "\u3000", "飞机场"]
VALUES = [[0.1, 0.2], [-3.5, 0.004], [120.0, 0.0], [1.0, -1.5], [0.25, 7.5]]


def as_text(words=WORDS, values=VALUES, separator=" "):
    return "".join(separator.join([word, *map(str, row)]) + "\n" for word, row in zip(words, values, strict=True))


def as_binary(words=WORDS, values=VALUES, end=b"\n", encoding="utf-8"):
    rows = (
        word.encode(encoding, "surrogateescape") + b" " + struct.pack(f"<{len(row)}f", *row) + end
        for word, row in zip(words, values, strict=True)
    )
    return f"{len(words)} {len(values[0])}\n".encode() + b"".join(rows)


def write(folder, content):
    path = folder / "vectors"
    path.write_bytes(content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content)
    return path


def assert_holds(path, words=WORDS, values=VALUES, **options):
    found, table = read_vectors(path, **options)
    assert found == words
    np.testing.assert_array_equal(table, np.array(values, np.float32).astype(np.float16), strict=True)


FORMS = {
    "header": "5 2\n" + as_text(),
    "no header": as_text(),
    "bom and header": "\ufeff5 2\n" + as_text(),
    "bom": "\ufeff" + as_text(),
    "trailing space": ("5 2\n" + as_text()).replace("\n", " \n"),
    "trailing space, no header": as_text().replace("\n", " \n"),
    "indented": " " + as_text().replace("\n", "\n "),
    "crlf": ("5 2\n" + as_text()).replace("\n", "\r\n"),
    "cr": ("5 2\n" + as_text()).replace("\n", "\r"),
    "blank lines": ("\n5 2\n" + as_text()).replace("\n", "\n\n"),
    "no final newline": as_text()[:-1],
    "tabs": as_text(separator="\t"),
    "aligned": as_text(separator="   "),
    "exponents": as_text().replace("0.004", "+4E-3"),
    "gb18030": ("5 2\n" + as_text()).encode("gb18030"),
    "utf-16": ("5 2\n" + as_text()).encode("utf-16"),
    "gzip": gzip.compress(as_text().encode(), mtime=0),
    "binary": as_binary(),
    "binary without newlines": as_binary(end=b""),
    "binary gzip": gzip.compress(as_binary(), mtime=0),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(tmp_path, caplog, capsys, form):
    path = write(tmp_path, FORMS[form])
    assert is_vector_file(path)
    assert_holds(path)
    assert not caplog.records and capsys.readouterr() == ("", "")


def test_a_binary_file_without_control_bytes(tmp_path):
    assert_holds(write(tmp_path, as_binary(["北京"], [[0.1, 0.2]])), ["北京"], [[0.1, 0.2]])


def test_a_text_file_that_fits_the_binary_layout(tmp_path):
    assert_holds(write(tmp_path, "1 2\n北京 0.1 0.25\n"), ["北京"], [[0.1, 0.25]])


@pytest.mark.parametrize("content", ["東京 1 2".encode("euc_jp"), as_binary(["東京"], [[1, 2]], encoding="euc_jp")])
def test_a_named_encoding(tmp_path, content):
    assert_holds(write(tmp_path, content), ["東京"], [[1, 2]], encoding="euc_jp")


def test_a_binary_file_is_utf8_unless_the_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match="--encoding"):
        read_vectors(write(tmp_path, as_binary(encoding="gb18030")))
    assert_holds(write(tmp_path, as_binary(encoding="gb18030")), encoding="gb18030")


def test_words_may_hold_spaces(tmp_path):
    path = write(tmp_path, "New York 1 2\n. . . 3 4\niPhone 12\t5 6\n")
    assert_holds(path, ["New York", ". . .", "iPhone 12"], [[1, 2], [3, 4], [5, 6]])


@pytest.mark.parametrize("form", [lambda *rows: "6 2\n" + as_text(*rows), as_binary], ids=["text", "binary"])
@pytest.mark.parametrize(("word", "cause"), [("上\udce6\udcb5", "cannot be decoded"), ("", "is blank")])
def test_an_unreadable_word_skips_its_row(tmp_path, caplog, form, word, cause):
    path = write(tmp_path, form([WORDS[0], word, *WORDS[1:]], [VALUES[0], [9, 9], *VALUES[1:]]))
    assert_holds(path)
    assert caplog.messages == [f"{path}:3: skipped a row whose word {cause}"]


def test_a_cut_off_character_under_an_ascii_locale(tmp_path):
    path = write(tmp_path, as_text() + "上\udce6\udcb5 9 9\n")
    code = (
        "import sys; from hf_lattice.lexicon.word2vec import read_vectors;"
        "print(ascii(read_vectors(sys.argv[1])[0]), 'torch' in sys.modules)"
    )
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = subprocess.run([sys.executable, "-c", code, path], env=env, capture_output=True, text=True, check=True)
    assert result.stdout.strip() == f"{WORDS!a} False"
    assert "vectors:6: skipped" in result.stderr


@pytest.mark.parametrize("count", [2, 10**15])
@pytest.mark.parametrize("form", ["header", "binary"])
def test_a_wrong_count_is_reported(tmp_path, caplog, form, count):
    content = write(tmp_path, FORMS[form]).read_bytes()
    assert_holds(write(tmp_path, str(count).encode() + content[1:]))
    assert f"announces {count} rows, but the file holds 5" in caplog.text


REFUSALS = [
    ("", "holds no vectors"),
    ("3 2\n", "holds no vectors"),
    ("2 50\n北京 9:0.02 17:0.5\n上海 3:0.1\n", ":2: '9:0.02' belongs to a sparse vector"),
    ("北京 9:0.02 17:0.5\n", ":1: '9:0.02' belongs to a sparse vector"),
    ("北京 9:0.02\n", ":1: '9:0.02' belongs to a sparse vector"),
    ("北京 1 2\n上海 1\n", ":2: expected 2 numbers after the word but found 1"),
    ("北京 1 2\n上海\n", ":2: expected 2 numbers after the word but found 0"),
    ("北京 1 2\n上海 1 2 3\n", ":2: expected 2 numbers after the word but found 3"),
    ("北京 1 2\n上海 0,5 2\n", ":2: '0,5' is not a number"),
    ("北京 1 2\n上海 0,5 1 2\n", ":2: '0,5' is not a number"),
    ("北京 1 2\n\n上海 1 nan\n", ":3: number 2 is nan"),
    ("北京 1 2\n上海 -inf 1\n", ":2: number 1 is -inf"),
    ("北京 1 2\n上海 1 70000\n", ":2: number 2 is 70000.*float16"),
    ("北京 1 2\n上海 1 1e99\n", ":2: number 2 .*float16"),
    ("北京 120\n上海 80\n", ":1: expected a `count size` header"),
    ("1 99999999\n北京 1 2\n", ":1: a vector must have 1 to 16,384 numbers"),
    ("北京 1 2\n" * 30 + "\udcff 1 2\n" * 14, ":44: .*check --encoding"),
    (as_binary(["北京", "上海"], [[1, 2], [1, float("nan")]]), ":3: number 2 is nan"),
    (as_binary()[:-3], ":6: .*cut short"),
    (as_binary().replace(b"5 2", b"5 1", 1), ":3: .*do not hold the header's 1 numbers"),
    (as_binary() + b"x" * 5000, ":7: .*do not hold"),
    (FORMS["gzip"][:-9], "gzip data.*cut short"),
]


@pytest.mark.parametrize(("content", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_vectors(write(tmp_path, content))


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_TABLE_BYTES"])
def test_limits_admit_the_largest_published_table_and_are_enforced(tmp_path, monkeypatch, limit):
    assert word2vec.MAX_ROWS > 8_900_000 and word2vec.MAX_TABLE_BYTES > 8_900_000 * 200 * 2
    monkeypatch.setattr(word2vec, limit, 4)
    with pytest.raises(InputError, match="over the limit"):
        read_vectors(write(tmp_path, gzip.compress(as_text().encode())))


@pytest.mark.parametrize("form", [as_text, as_binary])
def test_a_big_file_crosses_chunks(tmp_path, form):
    words, values = [f"词{index}" for index in range(1500)], np.random.default_rng(0).normal(size=(1500, 60)).tolist()
    assert_holds(write(tmp_path, form(words, values)), words, values)
    values[1400][0] = 1e6
    with pytest.raises(InputError, match=":1401: " if form is as_text else ":1402: "):
        read_vectors(write(tmp_path, form(words, values)))


@pytest.mark.parametrize(
    "content",
    [
        "",
        "北京\n上海\n",
        "北京 120\n上海 80\n",
        "北京\t0.5\n上海\t0.25\n",
        "北京 120 ns\n",
        "2019 300\n北京 12\n上海 7\n".encode("gb18030"),
        "2019 1\n北京 12\n上海 7\n",
        "Web 2.0 500\niPhone 12 80\n",
    ],
)
def test_a_word_list_is_not_a_vector_file(tmp_path, content):
    assert not is_vector_file(write(tmp_path, content))


@given(
    st.lists(st.text("北京𠮷a1.\u3000\xa0\u2028", min_size=1), min_size=1, max_size=6),
    st.integers(2, 5),
    st.sampled_from([as_text, as_binary]),
    st.data(),
)
def test_any_table_comes_back_as_written(tmp_path_factory, words, size, form, data):
    row = st.lists(st.floats(-65504, 65504, width=32), min_size=size, max_size=size)
    values = [data.draw(row) for _ in words]
    assert_holds(write(tmp_path_factory.getbasetemp(), form(words, values)), words, values, encoding="utf-8")


@pytest.mark.parametrize("form", ["header", "tabs", "binary", "gzip"])
@given(start=st.integers(0, 90), cut=st.integers(0, 9), junk=st.binary(max_size=4) | st.sampled_from([b"\t", b"\f "]))
def test_a_damaged_file_gives_a_table_or_an_input_error(tmp_path_factory, form, start, cut, junk):
    folder = tmp_path_factory.getbasetemp()
    content = write(folder, FORMS[form]).read_bytes()
    path = write(folder, content[:start] + junk + content[start + cut :])
    try:
        is_vector_file(path)
        words, table = read_vectors(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert all(words) and len(words) == len(table) and np.isfinite(table).all()


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("synonyms_wiki_100d.bin", (125_796, 100)),
        ("macropodus_wiki_char_16d.vec", (24_381, 16)),
        ("w2v_model_merge_short.vec", (487, 300)),
    ],
)
def test_published_vectors(real_data, name, shape):
    path = real_data / "vectors" / name
    assert is_vector_file(path)
    words, table = read_vectors(path)
    assert table.shape == shape and len(words) == shape[0]
    assert "月" in words


def test_published_word_lists_are_not_vectors(real_data):
    assert {is_vector_file(path) for path in (real_data / "lexicons" / "thuocl").glob("*.txt")} == {False}
