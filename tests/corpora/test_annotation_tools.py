"""What annotation tools and other frameworks write, each by its own conventions."""

import json

import pytest

from hf_lattice.corpora.corpus import hub_splits, read_corpus
from hf_lattice.corpora.inspection import corpus_report
from hf_lattice.io.errors import InputError

from .samples import BIO, SENTENCES, json_lines, problems, sentence
from .test_entity_objects import regions, shaped, task

EMOJI = sentence("😀王五住𠮷林", (1, 3, "PER"), (4, 6, "LOC"))
UTF16 = [[2, 4, "PER"], [5, 8, "LOC"]]


@pytest.mark.parametrize(
    "mark",
    [
        "{{{{{label}:{word}}}}}",
        "[@{word}#{label}*]",
        "[${word}#{label}*]",
        "<{label}>{word}</{label}>",
        "[{word}]({label})",
        '<ENAMEX TYPE="{label}">{word}</ENAMEX>',
    ],
)
def test_inline_marks(save, mark):
    name, city, hu, hang = (
        mark.format(word=w, label=y) for w, y in [("张三丰", "PER"), ("北京", "LOC"), ("沪", "LOC"), ("杭", "LOC")]
    )
    corpus = read_corpus(save(f"{name}在{city}\n\n去{hu}{hang}\n😀[好]}}}}\n", "news.txt.ann"))
    assert (corpus.records, corpus.problems) == ([*SENTENCES, sentence("😀[好]}}")], [])


def test_inline_marks_nest_and_must_close(read):
    assert read("<ORG><LOC>北京</LOC>大学</ORG>").records == [sentence("北京大学", (0, 2, "LOC"), (0, 4, "ORG"))]
    with pytest.raises(InputError, match="corpus:2: the entity '沪很好' is never closed"):
        read("{{LOC:京}}\n去{{LOC:沪很好\n")
    with pytest.raises(InputError, match="corpus:1: the mark '</PER>' closes no"):
        read("<LOC>京</PER>")


def test_markup_in_pairs_is_text(read):
    assert read("<NUM>1</NUM>元\t一元\t1\n好\t坏\t0\n").records[0]["text_a"] == "<NUM>1</NUM>元"


def test_a_row_for_each_label(read):
    def row(text, prompt, *spans):
        return {
            "content": text,
            "prompt": prompt,
            "result_list": [{"text": text[s:e], "start": s, "end": e} for s, e in spans],
        }

    first, second = (record["text"] for record in SENTENCES)
    rows = [
        row(first, "LOC", (4, 6)),
        row(second, "PER"),
        row(second, "LOC", (1, 2), (2, 3)),
        row(first, "PER", (0, 3)),
    ]
    corpus = read(json_lines([*rows, row(first, "张三丰的住处", (4, 6))]))
    assert (corpus.records, problems(corpus)) == (SENTENCES, {"other_prompts": 1})
    mrc = [
        {"context": " ".join(first), "entity_label": label, "start_position": [start], "end_position": [end]}
        for start, end, label in [(0, 2, "PER"), (4, 5, "LOC")]
    ]
    assert read(json.dumps(mrc)).records == SENTENCES[:1]


@pytest.mark.parametrize(
    ("texts", "tags", "source"),
    [
        ("sentences.txt", "tags.txt", ""),
        ("source.txt", "target.txt", "source.txt"),
        ("train/seq.in", "train/seq.out", ""),
        ("train.words.txt", "train.tags.txt", ""),
        ("input.seq.char", "output.seq.bioattr", ""),
    ],
)
def test_texts_and_tags_in_two_files(save, tmp_path, texts, tags, source):
    save("张 三 丰 在 北 京\n去沪杭\n".encode("gb18030"), texts)
    save("\n".join(BIO).replace(" ", "\t" if source else " "), tags)
    assert read_corpus(tmp_path / source, encoding="gb18030").records == SENTENCES
    assert hub_splits(tmp_path) == ["train"]
    save(BIO[0], tags)
    with pytest.raises(InputError, match=":2: the line is empty or missing in only one"):
        read_corpus(tmp_path / source, encoding="gb18030")


@pytest.mark.parametrize("past", [0, -1])
def test_stated_texts_prove_the_kind_of_end(read, past):
    values = shaped(
        lambda t, spans: {
            "text": t,
            "entities": [{"start_idx": s, "end_idx": e + past, "type": y, "entity": t[s:e]} for s, e, y in spans],
        }
    )
    assert read(json_lines(values)).records == SENTENCES
    with pytest.raises(InputError, match="corpus:1: the span"):
        read(json_lines(values), span_ends="exclusive" if past else "inclusive")


def test_gliner_counts_tokens_inclusively(read):
    value = {"tokenized_text": ["张三丰", "在", "北", "京"], "ner": [[0, 0, "PER"], [2, 3, "LOC"]]}
    assert read(json.dumps([value])).records == SENTENCES[:1]


@pytest.mark.parametrize(
    "fields",
    [
        {"label": UTF16, "Comments": []},
        {"id": 1, "label": UTF16, "entities": [{"start": 0, "end": 1, "label": "OLD", "score": 0.3}]},
        {
            "id": 1,
            "relations": [],
            "label": [[0, 2, "OLD"]],
            "entities": [{"id": 2, "start_offset": s, "end_offset": e, "label": y} for s, e, y in UTF16],
        },
        {"spans": [[2, 4, "PER", "王五"], [5, 8, "LOC", "𠮷林"]]},
    ],
)
def test_doccano_or_the_stated_texts_prove_utf16(read, fields):
    corpus = read(json_lines([{"text": EMOJI["text"], **fields}]))
    assert (corpus.records, corpus.problems) == ([EMOJI], [])


def test_an_entity_deleted_in_doccano_stays_deleted(read):
    assert read(json_lines([{**SENTENCES[0], "label": [], "Comments": []}])).records == [sentence("张三丰在北京")]


def test_our_own_records_count_code_points(read):
    assert not read(json_lines([EMOJI])).problems  # As UTF-16, a span would cut the emoji.
    content = json_lines([sentence("😀找王五", (2, 4, "PER")), sentence("王五😀", (0, 2, "PER"))])
    assert problems(read(content)) == {"offset_unit": 1}
    assert not read(content, offset_unit="code-point").problems


def test_two_lists_of_spans_warn(read):
    corpus = read(json_lines([{**SENTENCES[0], "spans": [[0, 1, "X"]]}]))
    assert (corpus.records, problems(corpus)) == (SENTENCES[:1], {"several_lists": 1})


def test_a_list_of_prose_is_no_list_of_tags(read):
    value = {"tokens": list("去沪杭"), "spans": ["LOC: 沪", "LOC: 杭"], "ner_tags": BIO[1].split()}
    assert read(json_lines([value])).records == SENTENCES[1:]


def test_prodigy_keeps_what_was_accepted(read):
    spans = [{"start": 1, "end": 2, "label": "LOC"}, {"start": 0, "end": 1, "label": "X", "answer": "reject"}]
    corpus = read(json_lines({"text": "去沪", "spans": spans, "answer": a} for a in ("ignore", "accept", "reject")))
    assert corpus.records == [sentence("去沪", (1, 2, "LOC"))]
    assert problems(corpus) == {"records_not_accepted": 2, "spans_not_accepted": 1}


@pytest.mark.parametrize(("text", "stated"), [("北京\n大学", "北京\\n大学"), ("北京\u3000大学", "北京 大学")])
def test_a_stated_text_may_differ_in_white_space(read, text, stated):
    region = {"start": 0, "end": 5, "text": stated, "labels": ["ORG"]}
    assert read(json.dumps([{"text": text, "label": [region]}])).records == [sentence(text, (0, 5, "ORG"))]


def test_label_studio_min_has_a_row_for_each_annotation(read):
    text = SENTENCES[0]["text"]
    who, where = regions(text, [(0, 3, "PER")]), regions(text, [(4, 6, "LOC")])
    rows = [
        {"id": 1, "body": text, "who": who, "where": where, "annotation_id": 9, "created_at": "2024-01-02"},
        {"id": 2, "body": "没人标", "annotation_id": None},
        {"id": 3, "body": "没有实体", "annotation_id": 5},
        {"id": 1, "body": text, "who": who, "annotation_id": 4},
    ]
    corpus = read(json.dumps(rows))
    assert corpus.records == [SENTENCES[0], sentence("没有实体")]
    assert problems(corpus) == {"annotations": 1, "unannotated": 1}


def test_label_studio_predictions_are_read_only_where_nothing_is_annotated(read):
    annotated = shaped(task)
    predicted = [{"data": item["data"], "predictions": item["annotations"]} for item in annotated]
    corpus = read(json.dumps(predicted))
    assert (corpus.records, problems(corpus)) == (SENTENCES, {"predictions": 2})
    corpus = read(json.dumps([annotated[0], predicted[1]]))
    assert (corpus.records, problems(corpus)) == (SENTENCES[:1], {"unannotated": 1})


@pytest.mark.parametrize("start", [1, 2])
def test_brat_with_a_byte_order_mark_counted_or_not(save, start):
    save("\ufeff去沪杭", "a.txt")
    assert read_corpus(save(f"T1\tLOC {start} {start + 1}\t沪\n", "a.ann")).records == [
        sentence("去沪杭", (1, 2, "LOC"))
    ]


def test_offsets_can_be_trusted_over_the_stated_text(save):
    save("马克·吐温", "a.txt")
    path = save("T1\tPER 0 5\t马克・吐温\n", "a.ann")
    with pytest.raises(InputError, match=r"a\.ann:1: .*--trust-offsets"):
        read_corpus(path)
    corpus = read_corpus(path, trust_offsets=True)
    assert (corpus.records, problems(corpus)) == ([sentence("马克·吐温", (0, 5, "PER"))], {"stated_text": 1})
    with pytest.raises(InputError, match="outside the text"):
        read_corpus(save("T1\tPER 0 9\t马克\n", "a.ann"), trust_offsets=True)


def test_a_table_of_entities_after_a_spreadsheet_saved_it(read):
    corpus = read("实体\n,,,\ntext,start,end,label\n去沪杭,1.0,2.0,LOC\n,,,\n去沪杭,2.0,3.0,LOC\n \n")
    assert (corpus.records, problems(corpus)) == (SENTENCES[1:], {"title": 1})


def test_labels_that_look_alike_warn(read):
    corpus = read(json_lines([sentence("去沪杭", (1, 2, "LOC"), (2, 3, "ｌｏｃ"))]))
    assert corpus_report({"train": corpus})["warnings"] == [
        "train: labels that differ only in case, width or punctuation are learned apart: LOC, ｌｏｃ"
    ]
