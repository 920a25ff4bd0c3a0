"""JSON exports and brat."""

import json
from itertools import product

import pytest

from hf_lattice.corpora.corpus import load_corpus, read_corpus
from hf_lattice.io.errors import InputError

from .samples import BIO, SENTENCES, json_lines, problems, sentence


def shaped(shape):
    return [shape(r["text"], [tuple(entity.values()) for entity in r["entities"]]) for r in SENTENCES]


def regions(text, spans):
    return [{"start": s, "end": e, "text": text[s:e], "labels": [label]} for s, e, label in spans]


def task(text, spans):
    result = [{"type": "labels", "value": value} for value in regions(text, spans)]
    return {"id": 1, "data": {"body": text}, "annotations": [{"result": [*result, {"type": "relation"}]}]}


def cluener(text, spans):
    labels = {}
    for start, end, label in spans:
        labels.setdefault(label, {}).setdefault(text[start:end], []).append([start, end - 1])
    return {"text": text, "label": labels}


TAGGED = [(record["text"], tags) for record, tags in zip(SENTENCES, BIO, strict=True)]
SHAPES = {
    "plain": SENTENCES,
    "doccano": shaped(lambda text, spans: {"id": 7, "text": text, "label": spans, "Comments": []}),
    "doccano with data": shaped(lambda text, spans: {"data": text, "labels": spans[::-1]}),
    "doccano with relations": shaped(
        lambda text, spans: {
            "text": text,
            "entities": [{"id": 1, "start_offset": s, "end_offset": e, "label": label} for s, e, label in spans],
            "relations": [],
        }
    ),
    "label studio": shaped(task),
    "label studio min": shaped(lambda text, spans: {"text": text, "mine": regions(text, spans), "annotation_id": 1}),
    "cluener": shaped(cluener),
    "spacy": shaped(lambda text, spans: [text, {"entities": spans}]),
    "other case": shaped(
        lambda t, spans: {"Text": t, "SPANS": [{"Begin": s, "End": e, "Type": y} for s, e, y in spans]}
    ),
    "token spans": shaped(lambda text, spans: {"tokens": list(text), "entities": spans}),
    "tokens and tags": [{"tokens": list(text), "ner_tags": tags.split()} for text, tags in TAGGED],
    "text and tags": [{"text": text, "labels": tags.split()} for text, tags in TAGGED],
    "spaced": [{"text": " ".join(text), "label": tags} for text, tags in TAGGED],
}
CONTAINERS = {
    "lines": json_lines,
    "array": json.dumps,
    "indented array": lambda values: json.dumps(values, indent=2, ensure_ascii=False),
    "wrapped": lambda values: json.dumps({"version": 1, "data": values}, indent=1),
}


@pytest.mark.parametrize(
    ("shape", "container"),
    [*((shape, "lines") for shape in SHAPES), *product(["plain", "spacy"], list(CONTAINERS)[1:])],
)
def test_shapes(read, shape, container):
    corpus = read(CONTAINERS[container](SHAPES[shape]))
    assert corpus.records == SENTENCES
    assert not corpus.problems


def test_indented_objects_one_after_another(read):
    assert read("\n".join(json.dumps(value, indent=2) for value in SHAPES["cluener"])).records == SENTENCES


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "北京", "label": [[0, 5, "LOC"]]}', "outside the text of 2 characters"),
        ('{"text": "北京", "label": [[-1, 1, "LOC"]]}', "outside the text"),
        ('{"text": "北京", "label": [[1, 1, "LOC"]]}', "is empty"),
        ('{"text": "北京", "label": [[0.5, 1, "LOC"]]}', "whole number"),
        ('{"text": "北京", "label": [[0, 1]]}', "label must be a name"),
        ('{"text": "北京", "label": {"LOC": {"上海": [[0, 1]]}}}', "holds '北京', not the stated '上海'"),
        ('{"text": "北京", "label": [[0, 1, "LOC", "北京"]]}', "fits with --span-ends inclusive"),
        ('{"text": "😀北京", "label": [[2, 4, "LOC", "北京"]]}', "fits with --offset-unit utf-16"),
        ('{"tokens": ["北", "京"], "tags": ["O"]}', "1 tags for 2 characters in 2 tokens"),
        ('{"tokens": ["北", "京"], "tags": [1, 2]}', "--tag-names"),
        ('{"text": "北京", "label": [], "label": [[0, 2, "LOC"]]}', "occurs twice"),
        ('{"text": "北京", "entitys": [[0, 2, "LOC"]]}', "no known key .* 'entitys'.*--columns"),
        ('{"text": "北京", "found": [{"start": 0, "end": 2, "label": "LOC"}]}', "no known key .* 'found'"),
        ('{"text": "😀北京好", "label": [[2, 4, "LOC"]]}', "'京好' or '北京'; give --offset-unit"),
        ('{"text": "北京很好", "tokens": ["北京", "很好"], "label": [[0, 1, "LOC"]]}', "tokens or characters"),
        ('{"text": "北京", "entities": [], "labeled_types": ["PER"]}', "has the key 'labeled_types'"),
        ('{"label": []}', "found no text"),
        ('{"text": "北京", "label": [', "not valid JSON"),
    ],
)
def test_faults_name_their_line(read, line, message):
    with pytest.raises(InputError, match=f"corpus:3: .*{message}"):
        read(json_lines(SENTENCES) + line + "\n" + json_lines(SENTENCES))


def test_a_record_in_an_array_has_its_own_line(read):
    with pytest.raises(InputError, match="corpus:3: the span"):
        read('[\n{"text": "京", "label": []},\n{"text": "京", "label": [[0, 9, "X"]]}\n]')


def test_flags_settle_offsets(read):
    expected = [sentence("😀北京", (1, 3, "LOC"))]
    assert read('{"text": "😀北京", "label": [[2, 4, "LOC"]]}', offset_unit="utf-16").records == expected
    assert read('{"text": "😀北京", "label": [[1, 2, "LOC"]]}', span_ends="inclusive").records == expected


def test_overlapping_entities_are_all_kept(read):
    nested = sentence("北京大学", (0, 2, "LOC"), (0, 4, "ORG"))
    assert read(json_lines([nested])).records == [nested]


def test_label_studio_tasks_that_nobody_labelled_are_counted(read):
    skipped = {"data": {"text": "上海"}, "annotations": [{"was_cancelled": True, "result": []}]}
    corpus = read(json.dumps([*SHAPES["label studio"], skipped]))
    assert (corpus.records, problems(corpus)) == (SENTENCES, {"unannotated": 1})


def test_partly_labelled_sentences(save):
    values = [
        sentence("他在北京住", (2, 4, "LOC"), partial=True),
        sentence("去上海", unknown=[[1, 3]]),
        {"tokens": ["你们", "好"], "ner_tags": [-100, "O"]},
        sentence("好"),
    ]
    unknown = [[(0, 2), (4, 5)], [(1, 3)], [(0, 2)], []]
    dataset = load_corpus(save(json_lines(values)))
    assert list(dataset["unknown"]) == [[{"start": s, "end": e} for s, e in spans] for spans in unknown]


def test_lone_surrogates_are_replaced_one_for_one(save, caplog):
    dataset = load_corpus(save(json.dumps(sentence("\ud800在北京", (2, 4, "LOC")))))
    assert dataset.to_list() == [sentence("\ufffd在北京", (2, 4, "LOC"))]
    assert "U+FFFD: 1" in caplog.text


@pytest.mark.parametrize("source", ["", "2.ann", "2.txt"])
@pytest.mark.parametrize("start", [5, 6])
def test_brat_with_line_ends_counted_either_way(save, tmp_path, source, start):
    save(" 张三\r\n在北京", "2.txt")
    save(f"T1\tPER 1 3\t张三\nR1\tIn Arg1:T1 Arg2:T2\nT2\tLOC {start} {start + 2}\t北京\n#1\tNote T1\tx\n", "2.ann")
    [record] = read_corpus(tmp_path / source).records
    assert [record["text"][e["start"] : e["end"]] for e in record["entities"]] == ["张三", "北京"]


def test_a_brat_entity_may_run_over_a_line_break(save):
    save("去苏州\n大学找沈括", "a.txt")
    [record] = read_corpus(save("T1\tORG 1 6\t苏州\n大学\nT2\tPER 7 9\t沈括\n", "a.ann")).records
    assert record == sentence("去苏州\n大学找沈括", (1, 6, "ORG"), (7, 9, "PER"))


def test_a_brat_folder(save, tmp_path):
    for name, content in {"10.txt": "乙", "10.ann": "", "2.txt": "左右手", "3.txt": "丙"}.items():
        save(content, name)
    save("T1\tBODY 0 1;2 3\t左 手\n", "2.ann")
    corpus = read_corpus(tmp_path)
    assert corpus.records == [sentence("左右手", (0, 1, "BODY"), (2, 3, "BODY")), sentence("乙")]
    assert problems(corpus) == {"discontinuous": 1, "unannotated": 1}
    save("\nT1\tBODY 0 1\t右\n", "2.ann")
    with pytest.raises(InputError, match=r"2\.ann:2: .*not the stated '右'"):
        read_corpus(tmp_path)


def test_an_entity_that_states_no_characters_is_counted_and_left_out(save):
    spans = [{"start_idx": 0, "end_idx": end, "type": "dis", "entity": word} for end, word in [(1, "哮喘"), (-1, "")]]
    corpus = read_corpus(save(json.dumps([{"text": "哮喘发作", "entities": spans[:1] * 3 + spans[1:]}])))
    assert corpus.records[0]["entities"] == [{"start": 0, "end": 2, "label": "dis"}]
    assert {problem.kind: problem.count for problem in corpus.problems}["empty_entities"] == 1
