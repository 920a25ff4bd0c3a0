import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.corpora.spans import decode_tags, flatten, tags_to_entities


def triples(entities):
    return [(entity["start"], entity["end"], entity["label"]) for entity in entities]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B I", [(0, 2, "ENTITY")]),
        ("I I", []),
        ("O I-PER I-LOC", []),
        ("B-PER I-LOC I-LOC", [(0, 1, "PER")]),
        ("B-PER.NAM M-PER.NAM E-PER.NAM S-A-B", [(0, 3, "PER.NAM"), (3, 4, "A-B")]),
        ("B-X L-X U-X", [(0, 2, "X"), (2, 3, "X")]),
        ("B-X E-X E-X", [(0, 2, "X")]),
        ("B-X E-X B-X E-X B-X M-X O", [(0, 2, "X"), (2, 4, "X")]),
        ("", []),
    ],
)
def test_tags_are_read_strictly(tags, expected):
    assert triples(tags_to_entities(tags.split(), [1] * len(tags.split()))) == expected


def test_tokens_have_lengths():
    assert triples(tags_to_entities(["O", "B-X", "I-X"], [2, 3, 1])) == [(2, 6, "X")]
    with pytest.raises(ValueError, match="one length for each tag"):
        tags_to_entities(["O"], [1, 1])


@pytest.mark.parametrize(
    ("scheme", "roles", "pattern"), [("bio", "OBI", "BI*"), ("bioes", "OBIES", "S|BI*E"), ("iob1", "OBI", "[BI]I*")]
)
@given(data=st.data())
def test_each_scheme_agrees_with_its_regular_expression(scheme, roles, pattern, data):
    letters = data.draw(st.text(roles, max_size=12))
    tags = [role if role == "O" else f"{role}-X" for role in letters]
    expected = [(*match.span(), "X") for match in re.finditer(pattern, letters)]
    assert [run for run in decode_tags(tags, scheme) if run[2]] == expected


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 5)), max_size=8))
def test_flatten_keeps_the_longest_then_the_earliest(shapes):
    entities = [{"start": start, "end": start + size, "label": str(n)} for n, (start, size) in enumerate(shapes)]
    taken, expected = set(), []
    for size in range(5, 0, -1):
        for start in range(13):
            for entity in entities:
                covered = set(range(start, start + size))
                if (entity["start"], entity["end"]) == (start, start + size) and not covered & taken:
                    taken |= covered
                    expected.append(entity)
    kept, left_out = flatten(entities)
    assert triples(kept) == sorted(triples(expected))
    assert sorted(triples(kept + left_out)) == sorted(triples(entities))
