"""Published corpora, byte for byte as published, against their known counts."""

from collections import Counter

import pytest

from hf_lattice.corpora.corpus import read_corpus

from .samples import problems

# A file's records, and where they are known its entities and illegal runs.
COUNTS = {
    "weibo/weiboNER_2nd_conll.train": (1350, None, 10),
    "weibo/weiboNER_2nd_conll.dev": (270, None, 0),
    "weibo/weiboNER_2nd_conll.test": (270, 414, 4),
    "resume/train.char.bmes": (3821, None, None),
    "resume/dev.char.bmes": (463, None, 0),
    "resume/test.char.bmes": (477, 1630, 0),
    "cluener/dev.json": (1343, None, 0),
    "uner_zh_gsdsimp/zh_gsdsimp-ud-train.iob2": (3997, None, 0),
    "uner_zh_gsdsimp/zh_gsdsimp-ud-dev.iob2": (500, None, 0),
    "uner_zh_gsdsimp/zh_gsdsimp-ud-test.iob2": (500, None, 0),
    "formats/cmeee_dev.json": (5000, 20_300, 0),
    "formats/brat": (3, 98, 0),
    "formats/cluener_pretty_printed.json": (10, 19, 0),
    "formats/doccano_entities_relations_duie.jsonl": (30, 89, 0),
    "formats/doccano_label_triples_en.jsonl": (3, 4, 0),
    "formats/label_studio_json_min.json": (7, 7, 0),
    "formats/msra_slash.txt": (50, 142, 0),
}
PAIR_COUNTS = {
    "lcqmc/dev.tsv": 8802,
    "lcqmc/test.tsv": 12_500,
    "bq/dev.tsv": 10_000,
    "bq/dev.csv": 10_000,
    "bq/test.csv": 10_000,
    "pawsx_zh/dev_2k.tsv": 2000,
    "pawsx_zh/test_2k.tsv": 2000,
    "formats/pairs_gbk_bq.csv": 199,
}


@pytest.mark.parametrize("name", COUNTS)
def test_entity_corpora(real_data, name):
    corpus, (records, entities, illegal) = read_corpus(real_data / name), COUNTS[name]
    assert (corpus.task, len(corpus.records)) == ("ner", records)
    assert entities in (None, sum(len(record["entities"]) for record in corpus.records))
    assert illegal in (None, problems(corpus).get("illegal_tags", 0))


@pytest.mark.parametrize(("split", "records", "surrogates"), [("train", 1350, 12), ("dev", 270, 16), ("test", 270, 16)])
def test_the_first_edition_of_weibo(real_data, split, records, surrogates):
    corpus = read_corpus(real_data / f"weibo/weiboNER.conll.{split}")
    assert (len(corpus.to_dataset()), problems(corpus)["surrogates"]) == (records, surrogates)


@pytest.mark.parametrize(("name", "records", "places"), [("msra_test_bio", 3442, 2886), ("testright1.txt", 4365, 2877)])
def test_both_forms_of_msra(real_data, name, records, places):
    corpus = read_corpus(real_data / "msra" / name)
    labels = Counter(entity["label"] for record in corpus.records for entity in record["entities"])
    assert (len(corpus.records), labels) == (records, {"PER": 1973, "ORG": 1331, "LOC": places})


@pytest.mark.parametrize("name", PAIR_COUNTS)
def test_pair_corpora(real_data, name):
    corpus = read_corpus(real_data / name)
    assert (corpus.task, len(corpus.records), corpus.problems) == ("match", PAIR_COUNTS[name], [])
    assert {record["label"] for record in corpus.records} == {0, 1}
    if name.endswith(".tsv"):
        marks = sum((record["text_a"] + record["text_b"]).count('"') for record in corpus.records)
        assert marks == (real_data / name).read_bytes().count(b'"')
