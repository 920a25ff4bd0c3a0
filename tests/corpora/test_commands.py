"""`convert`, `inspect`, and the warnings that they share with training."""

import json
import subprocess
import sys

from hf_lattice.cli.main import main
from hf_lattice.corpora.corpus import Corpus, read_corpus
from hf_lattice.corpora.inspection import corpus_report

from .samples import PAIRS, SENTENCES, columns, json_lines, sentence, table


def test_convert_prints_what_it_can_read_back(save, capsys):
    for content, records in [(columns(), SENTENCES), (table(), PAIRS)]:
        for source in (content, json_lines(records)):
            assert main(["convert", str(save(source))]) == 0
            assert capsys.readouterr() == (json_lines(records), "")


def test_convert_takes_flags_and_reports_a_fault_in_one_line(save, capsys):
    path = str(save(table("{b}\t{a}\t{label}\t1")))
    assert main(["convert", path]) == 1
    assert capsys.readouterr().err.count("\n") == 1
    assert main(["convert", path, "--columns", "2,1,3", "--format", "tsv", "--no-header"]) == 0
    assert capsys.readouterr().out == json_lines(PAIRS)


def test_the_commands_import_nothing_heavy(save):
    script = (
        "import sys; from hf_lattice.cli.main import main;"
        "assert main(['convert', sys.argv[1]]) == main(['inspect', sys.argv[1], '--lexicon', sys.argv[2]]) == 0;"
        "assert not {'torch', 'datasets', 'transformers'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, save(columns()), save("北京\n", "words.txt")]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_inspect(save, capsys):
    files = [str(save(columns(["I-PER I-PER O O B-LOC I-LOC", "O B-LOC B-LOC"]), "train")), str(save(columns(), "dev"))]
    command = ["inspect", *files, "--lexicon", str(save("北京\n", "words.txt"))]
    assert main([*command, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    train = report["splits"][files[0]]
    assert (train["records"], train["labels"], train["illegal_tags"]) == (2, {"LOC": 3}, 1)
    assert (train["lengths"]["min"], train["lengths"]["max"], train["lexicon_coverage"]) == (3, 6, 2 / 9)
    assert report["shared"] == [{"split": files[1], "also_in": files[0], "records": 2}]
    assert main(command) == 0
    text = capsys.readouterr().out
    assert "22.2%" in text and "low lexicon coverage" in text
    assert all(f"warning: {warning}" in text for warning in report["warnings"])


def test_warnings_for_entities():
    nested = sentence("北京大学", (0, 2, "LOC"), (0, 4, "ORG"))
    splits = {"dev": Corpus("ner", "json", [nested, SENTENCES[0]]), "train": Corpus("ner", "json", [nested] * 2)}
    assert corpus_report(splits)["warnings"] == [
        "dev: nested or overlapping entities, of which a flat model learns the longest: 1",
        "train: nested or overlapping entities, of which a flat model learns the longest: 2",
        "train: duplicates of an earlier record: 1, of which 0 conflict",
        "dev: records that also occur in train: 1",
        "dev: labels that train lacks, which count as missed: PER (1)",
    ]
    assert corpus_report({"train": Corpus("ner", "json", SENTENCES)})["warnings"] == []


def test_warnings_for_pairs():
    swapped = {"text_a": PAIRS[0]["text_b"], "text_b": PAIRS[0]["text_a"], "label": 0}
    graded = {"text_a": "甲", "text_b": "乙", "label": 0.5}
    splits = {"train": Corpus("match", "tsv", [*PAIRS, swapped]), "test": Corpus("match", "tsv", [graded])}
    assert corpus_report(splits)["warnings"] == [
        "train: duplicates of an earlier record: 1, of which 1 conflict",
        "test: has graded labels, but train has binary labels; give --label-type",
    ]


def test_the_corpus_encoding_does_not_garble_the_lexicon(tmp_path, capsys):
    corpus, words = tmp_path / "corpus.jsonl", tmp_path / "words.txt"
    corpus.write_text(json_lines([sentence("東京大学", (0, 2, "LOC"))]), "shift_jis")
    words.write_text("東京\n", "utf-8")
    assert main(["inspect", str(corpus), "--lexicon", str(words), "--encoding", "shift_jis", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["splits"][str(corpus)]["lexicon_coverage"] == 0.5


def test_each_record_has_its_file_and_line(save):
    for content, lines in [
        (columns(), [1, 8]),
        ("\n" + json_lines(SENTENCES), [2, 3]),
        ("a,b,label\n" + table("{a},{b},{label}"), [2, 3, 4, 5]),
    ]:
        path = str(save(content))
        assert read_corpus(path).places == [(path, line) for line in lines]
