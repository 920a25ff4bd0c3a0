import json

import pytest

from hf_lattice.cli.main import main
from tests.tiny import SENTENCES, fit, tiny_cgn, tiny_gmn


@pytest.fixture(scope="package")
def models(tmp_path_factory):
    """A folder of checkpoints: `good` has learned SENTENCES, `poor` takes every place for a person."""
    folder = tmp_path_factory.mktemp("models")
    people = [{**row, "entities": [{**span, "label": "PER"} for span in row["entities"]]} for row in SENTENCES]
    made = {
        "good": tiny_cgn(),
        "poor": tiny_cgn(),
        "pairs": tiny_gmn(),
        "turned": tiny_gmn(id2label={0: "same", 1: "different"}),
        "graded": tiny_gmn(num_labels=1),
    }
    fit(*made["good"], steps=60)
    fit(*made["poor"], people, steps=60)
    for name, parts in made.items():
        for part in parts:
            part.save_pretrained(folder / name)
    return folder


@pytest.fixture
def run(capsys):
    """What a command prints, or its error message."""

    def command(*arguments, status=0):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == status, capsys.readouterr().err
        return capsys.readouterr()[bool(status)]

    return command


@pytest.fixture
def write(tmp_path):
    def lines(records, name="corpus.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return tmp_path / name

    return lines
