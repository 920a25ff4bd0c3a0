"""One sentence a line, as `word/tag` or `word_tag` items, whose tags are labels, B-/I- tags or parts of speech."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hf_lattice.corpora.readers.tag_sets import entity_labels, is_split_name
from hf_lattice.corpora.readers.tagged import Sentence, tagged_records
from hf_lattice.io.reading import Line, Reading, Record, peek, shown

_ITEMS = {
    "/": re.compile(r"(.*?)/(\?|[^\W\d][\w.!-]*)((?:\](?:/?\w+)?){0,9})"),
    "_": re.compile(r"(.+)_([A-Za-z]{1,6})()"),
}
_ARTICLE_NUMBER = re.compile(r"\d{8}-\d\d-\d{3}-\d{3}")
_PINYIN = re.compile(r"(?<=.)\{[a-z]+\d\}")


class _Item(NamedTuple):
    word: str
    tag: str
    groups: list[str]  # the tags of the bracketed groups that end here, innermost first


def _pieces(line: str) -> list[str]:
    return re.findall(r"[^ \t]+", line.strip())


def _separator(sample: Sequence[Line]) -> str | None:
    pieces = [piece for _, line in sample[:200] for piece in _pieces(line[:2000])]
    return next(
        (mark for mark, item in _ITEMS.items() if 4 * sum(map(bool, map(item.fullmatch, pieces))) > 3 * len(pieces)),
        None,
    )


def recognises(sample: Sequence[Line], reading: Reading) -> bool:
    return _separator(sample) is not None


def _items(number: int, line: str, separator: str, reading: Reading) -> Iterator[_Item]:
    for piece in _pieces(line):
        if (match := _ITEMS[separator].fullmatch(piece)) is None:
            raise reading.error(f"expected word{separator}tag, found {shown(piece)}", number)
        groups = [tag.removeprefix("/") for tag in match[3].split("]")[1:]]
        yield _Item(_PINYIN.sub("", match[1]) or " ", match[2].partition("!")[0], groups)


def _sentence(number: int, items: list[_Item], labels: dict[str, str] | None, reading: Reading) -> Sentence:
    """With `labels`, a word or a bracketed group is a whole entity or none. Without, tags have B- and I-."""
    words = [item.word for item in items]
    tags = [item.tag if labels is None else labels[item.tag] for item in items]
    opened: list[int] = []
    for index, (word, _, groups) in enumerate(items):
        opened += [index] * (len(word[:-1]) - len(word[:-1].lstrip("[")))
        for group in groups:
            if not opened:
                raise reading.error(f"the group that ends at {shown(word)} has no opening [", number)
            start = opened.pop()
            words[start] = words[start][1:]
            if (tag := (labels or {}).get(group, "O")).startswith("B-"):
                if inner := sum(tag.startswith("B-") for tag in tags[start : index + 1]):
                    reading.note("inner_names", "names inside a [bracketed] entity, left out", number, inner)
                tags[start : index + 1] = [tag, *[f"I{tag[1:]}"] * (index - start)]
    return Sentence(number, words, tags)


def _join_names(sentence: Sentence, items: Sequence[_Item], newspaper: bool) -> None:
    """People's Daily tags a surname and a given name apart."""
    for index, (surname, given) in enumerate(pairwise(items)):
        words = sentence.tokens[index : index + 2]
        if sentence.tags[index : index + 2] == ["B-PER"] * 2 and is_split_name(
            words, (surname.tag, given.tag), newspaper
        ):
            sentence.tags[index + 1] = "I-PER"


def read(lines: Iterable[Line], reading: Reading) -> list[Record]:
    reading.format = "slash"
    sample, lines = peek(lines)
    separator = _separator(sample) or "/"
    parsed = [(number, list(_items(number, line, separator, reading))) for number, line in lines]
    newspaper = any(items and _ARTICLE_NUMBER.fullmatch(items[0].word) for _, items in parsed)
    for _, items in parsed:
        if items and _ARTICLE_NUMBER.fullmatch(items[0].word):
            del items[0]
    parsed = [(number, items) for number, items in parsed if items]
    seen = {tag for _, items in parsed for item in items for tag in (item.tag, *item.groups)}
    labels, parts_of_speech = entity_labels(seen, len(parsed), reading)
    sentences = [_sentence(number, items, labels, reading) for number, items in parsed]
    for sentence, (_, items) in zip(sentences, parsed, strict=True) if parts_of_speech else ():
        _join_names(sentence, items, newspaper)
    return tagged_records(sentences, reading)
