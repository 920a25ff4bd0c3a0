"""One sentence a line, as `word/tag` or `word_tag` items, whose tags are labels, B-/I- tags or parts of speech."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set

from hf_lattice.corpora.readers.tagged import Sentence, entity_record, join_tokens, tagged_records, treebank_tags
from hf_lattice.corpora.spans import UNKNOWN, UNTYPED, parse_tag
from hf_lattice.io.reading import Line, Reading, Record, peek, shown

_Item = tuple[str, str, list[str]]
"""A word, its tag, and the tags of the bracketed groups that end with it, innermost first."""

_ITEMS = {
    "/": re.compile(r"(.*?)/(\?|[^\W\d][\w.!-]*)((?:\](?:/?\w+)?){0,9})"),
    "_": re.compile(r"(.+)_([A-Za-z]{1,6})()"),
}
_PIECE = re.compile(r"[^ \t]+")
_ARTICLE_NUMBER = re.compile(r"\s*\d{8}-\d\d-\d{3}-\d{3}/\w+")
_PINYIN = re.compile(r"(?<=.)\{[a-z]+\d\}")
# Patterns of tags for PER, LOC and ORG. PKU's set also stands for MSRA's, ICTCLAS's, HanLP's, jieba's and LAC's.
_NAMES = {"PKU": ("nr.*", "nsf?", "nt(c.*|[hosu])?"), "LTP": ("nh", "ns", "ni"), "THULAC": ("np", "ns", "ni")}
_LTP = re.compile("[a-eg-kmo-ruvxz]|n[dhilstz]?|w[ps]")
_COMMON = re.compile("[nvwupdarmqc]|w[pjd]|v[nd]|u(l|d|le|de1)")
_SURNAME = re.compile(".|[欧歐][阳陽]|司[马馬徒]|[诸諸]葛|上官|东方|皇甫|令狐|慕容|夏侯|尉迟|[长公]孙|宇文|端木")


def _separator(sample: Sequence[Line]) -> str | None:
    pieces = [piece for _, line in sample[:200] for piece in _PIECE.findall(line[:2000].strip())]
    fitting = {mark: sum(map(bool, map(item.fullmatch, pieces))) for mark, item in _ITEMS.items()}
    return next((mark for mark, count in fitting.items() if 4 * count > 3 * len(pieces)), None)


def recognises(sample: Sequence[Line], reading: Reading) -> bool:
    return _separator(sample) is not None


def _items(number: int, line: str, separator: str, reading: Reading) -> Iterator[_Item]:
    for piece in _PIECE.findall(line.strip())[bool(_ARTICLE_NUMBER.match(line)) :]:
        if (match := _ITEMS[separator].fullmatch(piece)) is None:
            raise reading.error(f"expected word{separator}tag, found {shown(piece)}", number)
        groups = [tag.removeprefix("/") for tag in match[3].split("]")[1:]]
        yield _PINYIN.sub("", match[1]) or " ", match[2].partition("!")[0], groups


def _tag_set(tags: Set[str]) -> str:
    if any(tag.startswith("nr") for tag in tags):
        return "PKU"
    if all(map(_LTP.fullmatch, tags)) and tags & {"nh", "ni", "nd", "wp", "ws"}:
        return "LTP"
    return "THULAC" if tags & {"np", "ni"} and "nt" not in tags else "PKU"


def _label(tag: str, tag_set: str, among_pos: bool) -> str | None:
    """Among parts of speech only names are entities, and LAC's PER, LOC, ORG and TIME."""
    for pattern, label in zip(_NAMES[tag_set], ("PER", "LOC", "ORG"), strict=True):
        if re.fullmatch(pattern, tag.lower()):
            return label
    is_label = (len(tag) > 2 and tag.isupper()) if among_pos else tag.lower() != "o"
    return tag if is_label or tag == UNKNOWN else None


def _is_split_name(surname: _Item, given: _Item, newspaper: bool) -> bool:
    """People's Daily tags a surname and a given name apart, and in `newspaper` files, foreign names too."""
    if (tags := (surname[1], given[1])) != ("nr", "nr") or given[0].startswith("["):
        return tags in (("nrf", "nrg"), ("nr1", "nr2"))
    word = surname[0].lstrip("[")
    return len(word) <= 2 and len(given[0]) <= 3 if newspaper else bool(_SURNAME.fullmatch(word)) and len(given[0]) <= 2


def _record(line: int, items: list[_Item], labels: dict[str, str], joins: bool | None, reading: Reading) -> Record:
    """A word or a bracketed group is a whole entity or none. `joins` is `newspaper`, or None to join no names."""
    words, opened, spans = [word for word, *_ in items], list[int](), list[tuple[int, int, str]]()
    for at, (word, tag, groups) in enumerate(items):
        opened += [at] * (len(word[:-1]) - len(word[:-1].lstrip("[")))
        after_name = joins is not None and spans[-1:] == [(at - 1, at - 1, "PER")]
        if after_name and _is_split_name(items[at - 1], items[at], bool(joins)):
            spans[-1] = at - 1, at, "PER"
        elif tag in labels:
            spans.append((at, at, labels[tag]))
        for group in groups:
            if not opened:
                raise reading.error(f"the group that ends at {shown(word)} has no opening [", line)
            start = opened.pop()
            words[start] = words[start][1:]
            while labels.get(group) == "PER" and spans and spans[-1][0] >= start:  # A name's parts are no entities.
                spans.pop()
            spans += [(start, at, labels[group])] if group in labels else []
    text, places = join_tokens(words, any(len(word) > 1 for word in words))
    return entity_record(text, [(places[i][0], places[j][1], label) for i, j, label in spans], line, reading)


def read(lines: Iterable[Line], reading: Reading) -> list[Record]:
    sample, lines = peek(lines)
    separator, newspaper = _separator(sample) or "/", any(_ARTICLE_NUMBER.match(line) for _, line in sample)
    parsed = {number: items for number, line in lines if (items := list(_items(number, line, separator, reading)))}
    tags = {tag for items in parsed.values() for _, word_tag, groups in items for tag in (word_tag, *groups)}
    if found := treebank_tags(tags):
        cause = f"its tags ({found}) are a treebank's parts of speech, which do not tell PER, LOC and ORG apart"
        raise reading.error(f"{cause}; use a corpus that is labelled with entities")
    lower = {tag.lower() for tag in tags}
    tag_set, are_pos = _tag_set(lower), any(map(_COMMON.fullmatch, lower))
    is_typed = any(role and label not in ("", UNTYPED) for role, label in map(parse_tag, tags))
    if is_typed or ("b" in lower and not are_pos):
        sentences = [Sentence(n, [word for word, *_ in row], [tag for _, tag, _ in row]) for n, row in parsed.items()]
        return tagged_records(sentences, reading)
    labels = {tag: label for tag in sorted(tags) if (label := _label(tag, tag_set, are_pos))}
    if are_pos:
        message = f"sentences tagged with parts of speech in {tag_set}'s style, of which these are entities"
        reading.note("parts_of_speech", f"{message}: {', '.join(labels) or 'none'}", count=len(parsed))
    return [_record(n, items, labels, newspaper if are_pos else None, reading) for n, items in parsed.items()]
