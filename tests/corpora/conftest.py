import pytest

from hf_lattice.corpora.corpus import read_corpus


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes exactly as given, under a name that says nothing of the format."""

    def save(content, name="corpus"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8", "surrogatepass"))
        return path

    return save


@pytest.fixture
def read(save):
    return lambda content, **options: read_corpus(save(content), **options)
