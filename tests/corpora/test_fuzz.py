"""Whatever the bytes, reading gives sound records or an `InputError`."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.io.errors import InputError

from .samples import PAIRS, ROWS, SENTENCES, columns, json_lines, table, workbook
from .test_entity_objects import SHAPES

SEEDS = {
    "columns": [
        "# text = 张三丰 在北京\n" + columns(row="{n} {token} {tag}"),
        "字,标签\n" + columns(row="{token},{tag}"),
    ],
    "tag lists": ["text,label\n张三在,B-PER I-PER O\n去 沪,O B-LOC\n"],
    "slash": ["张三/nr 在/p [北京/ns 大学/n]nt\n去/v 沪/ns\n"],
    "inline": ["{{PER:张三}}在{{LOC:京}}\n", "[@张三#PER*]在\n", "<ORG><LOC>京</LOC>大</ORG>\n"],
    "tables": [table(), "id,a,b,label\n" + table('{n},"{a}",{b},{label}')],
    "json": [json.dumps(PAIRS, indent=1), *map(json_lines, SHAPES.values())],
    "binary": [workbook(data=ROWS), gzip.compress(table().encode(), mtime=0), b"PAR1\x15" + bytes(20) + b"PAR1"],
}
PIECES = st.sampled_from([*'\n\r\t ,;"#/[]{}:?-0O\0\ufeff', "", "B-X", "null", "1e999", "\n\n"]).map(str.encode)
EDITS = st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 12), PIECES | st.binary(max_size=2)), max_size=4)
KEYS = st.sampled_from(
    [
        *("text", "tokens", "label", "labels", "entities", "start", "end", "data", "annotations", "result", "value"),
        *("unknown", "partial", "text_a", "text_b", "columns", "train", "0"),
        *("Comments", "id", "annotation_id", "predictions", "answer", "spans", "ner", "tokenized_text", "result_list"),
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, True, -100, 0, 1, 2, 0.5, float("nan"), "", "北京", "O", "B-X"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def edited(content, edits):
    content = bytearray(content if isinstance(content, bytes) else content.encode())
    for place, size, piece in edits:
        place %= len(content) + 1
        while place < len(content) and piece.isascii() and content[place] & 0xC0 == 0x80:
            place += 1
        end = place + size
        while end < len(content) and content[end] & 0xC0 == 0x80:
            end += 1
        content[place:end] = piece
    return bytes(content)


def assert_sound_or_refused(path, content, **options):
    path.write_bytes(content)
    try:
        corpus = read_corpus(path, **options)
    except InputError as error:
        assert str(error).startswith(str(path))
        return
    assert len({type(record.get("label")) for record in corpus.records}) == 1
    for record in corpus.records:
        if corpus.task == "match":
            assert record["text_a"].strip() and record["text_b"].strip()
        for span in (*record.get("entities", ()), *record.get("unknown", ())):
            assert 0 <= span["start"] < span["end"] <= len(record["text"])


@pytest.mark.parametrize("kind", SEEDS)
@given(data=st.data(), edits=EDITS, format=st.sampled_from([None, None, None, "columns", "slash", "json", "table"]))
@settings(max_examples=100)
def test_damaged_files(folder, kind, data, edits, format):
    content = edited(data.draw(st.sampled_from(SEEDS[kind])), edits)
    assert_sound_or_refused(folder / "corpus", content, format=format, labelled=data.draw(st.booleans()))


@given(EDITS)
def test_damaged_brat(folder, edits):
    (folder / "a.txt").write_text("张三在北京", encoding="utf-8")
    assert_sound_or_refused(folder / "a.ann", edited("T1\tPER 0 2\t张三\nT2\tLOC 3 4;4 5\t北 京\n", edits))


@given(
    st.sampled_from(
        [
            {},
            {"content": "北京", "prompt": "LOC", "result_list": [[0, 2]]},
            PAIRS[0],
            SENTENCES[0],
            *(v[0] for v in SHAPES.values() if isinstance(v[0], dict)),
        ]
    ),
    KEYS,
    VALUES,
    st.booleans(),
)
@settings(max_examples=200)
def test_json_of_any_shape(folder, record, key, value, alone):
    values = [{**record, key: value}] + ([] if alone else [value])
    assert_sound_or_refused(folder / "corpus", json_lines(values).encode())


@given(
    st.lists(st.tuples(*[st.text('还款a ,;"\t\n', max_size=6).map("问{}".format)] * 2, st.integers(0, 1)), min_size=1)
)
def test_what_a_csv_writer_wrote_comes_back(folder, rows):
    file = io.StringIO()
    csv.writer(file).writerows([("text_a", "text_b", "label"), *rows])
    (folder / "corpus").write_bytes(file.getvalue().encode())
    try:
        records = read_corpus(folder / "corpus").records
    except InputError as error:
        assert "a quoted cell joins" in str(error)
        records = read_corpus(folder / "corpus", quoting="csv").records
    assert [tuple(record.values()) for record in records] == rows
