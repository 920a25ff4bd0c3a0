"""Input past a limit is refused by a process that has 1 GiB of memory and 20 seconds of processor time."""

import gzip
import io
import subprocess
import sys
import zipfile

import pytest

from hf_lattice.io import tables, workbooks
from hf_lattice.io.errors import InputError

from .samples import ROWS, json_lines, sentence, workbook

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from hf_lattice.cli.main import main
from hf_lattice.io import tables
tables.MAX_BYTES //= 8  # Only so that the test is quick.
sys.exit(main(sys.argv[1:]))
"""
TOO_MUCH = {
    "line": (lambda: gzip.compress(b"a" * 2**20) * 100, ":1: the line is over the limit"),
    "gzip": (lambda: gzip.compress(b"\n" * 2**22) * 2000, "decompresses to over the limit"),
    "columns": (lambda: "字\t".encode() * 5_000_000, ":1: the row is over the limit"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
@pytest.mark.parametrize("name", TOO_MUCH)
def test_refusal_under_a_cap(save, name):
    make, message = TOO_MUCH[name]
    result = subprocess.run([sys.executable, "-c", CAPPED, "convert", save(make())], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr and "Traceback" not in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
@pytest.mark.parametrize(
    ("lengths", "message"), [(range(2, 1000), "at most 64 may start at one position"), ([5_000_000], "limit of 1000")]
)
def test_a_lexicon_is_refused_under_a_cap(tmp_path, lengths, message):
    (tmp_path / "words.txt").write_text("".join(f"{'哈' * length}\t1\n" for length in lengths), "utf-8")
    arguments = ["lexicon", "build", "--words", tmp_path / "words.txt", "--output", tmp_path / "built"]
    result = subprocess.run([sys.executable, "-c", CAPPED, *arguments], capture_output=True, text=True)
    assert result.returncode == 1 and message in result.stderr and "words.txt" in result.stderr


@pytest.mark.parametrize("content", ["[" * 100_000, '{"a":' * 5000 + "1" + "}" * 5000], ids=["endless", "closed"])
def test_deep_nesting(read, content):
    with pytest.raises(InputError, match=":1: JSON is nested deeper"):
        read(content)


def test_a_workbook_is_measured_before_it_is_opened(read, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="decompresses to over the limit"):
        read(workbook(data=ROWS))


def test_parquet_is_measured_with_its_repeats(save, read, monkeypatch):
    import pyarrow.parquet

    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"text": ["字" * 1000] * 1000}), file)
    monkeypatch.setattr(tables, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="decompresses to over the limit"):
        read(file.getvalue())


def test_other_binary_files_are_named(read):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("train.txt", "x")
    for content, message in [
        (file.getvalue(), "unzip it"),
        (b"\xd0\xcf\x11\xe0", "save it as xlsx"),
        (bytes(99), "is binary"),
    ]:
        with pytest.raises(InputError, match=message):
            read(content)


def test_a_document_of_millions_of_characters_is_within_the_limits(read):
    record = sentence("天气很好。" * 600_000 + "北京", (3_000_000, 3_000_002, "LOC"))
    assert read(json_lines([record])).records == [record]
