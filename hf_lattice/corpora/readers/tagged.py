"""Sentences of tokens and tags to records. The scheme and the kind of token are judged on the whole corpus."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from itertools import accumulate, chain
from typing import NamedTuple

from hf_lattice.corpora.spans import UNKNOWN, decode_tags, detect_scheme, parse_tag
from hf_lattice.io.reading import Reading, Record, shown

# Weibo writes a character and then its position in a word. A character that was lost is a run of U+FFFD.
_POSITIONED = re.compile(r"(\ufffd+|.)[0-9]{1,3}", re.DOTALL)
_SEVERAL_TAGS = re.compile(r"[\0-\x1f]|\s(O|[BIMELSU]-.*)$")

# The Chinese Treebank and Universal Dependencies have one tag for every kind of name.
_TREEBANK = {"NN", "VV", "PU", "DEG", "DEC", "VC", "NOUN", "VERB", "PUNCT", "PROPN", "pu", "vv"}


class Sentence(NamedTuple):
    line: int
    tokens: list[str]
    tags: list[str]
    text: str | None = None  # the untokenised text, where the file gives it
    lines_per_token: int = 0

    def line_of(self, token: int) -> int:
        return self.line + token * self.lines_per_token


def entity_record(text: str, spans: Iterable[tuple[int, int, str]], line: int, reading: Reading) -> Record:
    """Spans with the label `?` are the unknown ones."""
    spans = sorted(dict.fromkeys(spans), key=lambda span: span[:2])
    entities = [{"start": start, "end": end, "label": label} for start, end, label in spans if label != UNKNOWN]
    unknown = [{"start": start, "end": end} for start, end, label in spans if label == UNKNOWN]
    record = {"text": text, "entities": entities, "place": (reading.path, line)}
    return record | {"unknown": unknown} if unknown else record


def treebank_tags(labels: Set[str]) -> str:
    """Those of some labels that show them to be a treebank's parts of speech, as a message lists them."""
    found = sorted(labels & _TREEBANK)
    return ", ".join(found[:4]) if len(found) > 1 or (found and {"NR", "NT"} & labels) else ""


def _without_positions(counts: Counter[str], reading: Reading) -> dict[str, str]:
    """Each token's character, if the corpus glues positions to them."""
    if reading.options.token_positions is False:
        return {}
    characters = {token: match[1] for token in counts if (match := _POSITIONED.fullmatch(token))}
    count = sum(counts[token] for token in characters)
    if not reading.options.token_positions:
        if count < 0.9 * counts.total() or all(map(str.isdigit, characters)):
            return {}
        message = "tokens read as a character plus its position in a word (--no-token-positions keeps the digits)"
        reading.note("token_positions", message, count=count)
    return characters


def _aligned(tokens: Sequence[str], text: str) -> list[tuple[int, int]] | None:
    """Each token's place in a text that differs from the tokens only by white space."""
    places, at = [], 0
    for token in tokens:
        if (start := text.find(token, at)) < 0 or text[at:start].strip():
            return None
        places.append((start, at := start + len(token)))
    return None if text[at:].strip() else places


def join_tokens(tokens: Sequence[str], words: bool) -> tuple[str, list[tuple[int, int]]]:
    """The text and each token's place. Only Latin words are kept apart by a space."""
    pieces = list(tokens)
    for index in range(len(tokens) - 1 if words else 0):
        edge = tokens[index][-1:] + tokens[index + 1][:1]
        if edge.isalnum() and max(edge) < "\u0250" and not edge.isdigit():
            pieces[index] += " "
    starts = accumulate(map(len, pieces), initial=0)
    return "".join(pieces), [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]


def _respelled(sentences: list[Sentence], reading: Reading) -> list[Sentence]:
    """Numbered tags get their names, and labels that differ only in case (`B-PER i-per`) the commonest spelling."""
    counts = Counter(chain.from_iterable(sentence.tags for sentence in sentences))
    names = {str(number): name for number, name in enumerate(reading.options.tag_names or ())}
    parsed = {tag: parse_tag(names.get(tag, tag)) for tag, _ in counts.most_common()}
    prefixed = any(role and label for role, label in parsed.values())
    usual: dict[str, str] = {}
    for tag, (role, label) in parsed.items():
        # A bare label such as PER is a tag only in a corpus that has no prefixed ones.
        if (not role and (prefixed or not label[:1].isalpha())) or _SEVERAL_TAGS.search(label):
            line = next(sentence.line_of(sentence.tags.index(tag)) for sentence in sentences if tag in sentence.tags)
            hint = "; name numbered tags with --tag-names O,B-PER,..." if tag.isdecimal() else ""
            raise reading.error(f"{shown(tag)} is not a tag like O, B-PER or I-PER{hint}", line)
        if (spelling := usual.setdefault(label.casefold(), label)) != label:
            names[tag] = f"{role}-{spelling}" if role else spelling
            reading.note("label_case", "tags whose label was changed to its usual letter case", count=counts[tag])
    return [s._replace(tags=[names.get(tag, tag) for tag in s.tags]) for s in sentences] if names else sentences


def tagged_records(source: Iterable[Sentence], reading: Reading) -> list[Record]:
    sentences = _respelled(list(source), reading)
    if parts := treebank_tags({parse_tag(tag)[1] for tag in set(chain.from_iterable(s.tags for s in sentences))}):
        message = f"sentences whose labels ({parts}) are parts of speech, not entities (--columns chooses the tags)"
        reading.note("parts_of_speech", message, count=len(sentences))
    scheme = reading.options.scheme or detect_scheme(sentence.tags for sentence in sentences)
    if scheme in ("io", "iob1") and not reading.options.scheme:
        message = f"sentences read as {scheme.upper()}, where I- opens an entity (--scheme overrides this)"
        reading.note("scheme", message, count=len(sentences))
    reading.format += f" ({scheme})"
    counts = Counter(chain.from_iterable(sentence.tokens for sentence in sentences))
    characters = _without_positions(counts, reading)
    words = not characters and 10 * sum(n for token, n in counts.items() if len(token) > 1) > counts.total()

    records = []
    for sentence in sentences:
        tokens = [characters.get(token, token) for token in sentence.tokens] if characters else sentence.tokens
        text, places = join_tokens(tokens, words)
        if sentence.text is not None and (aligned := _aligned(tokens, sentence.text)):
            text, places = sentence.text, aligned
        elif sentence.text:
            reading.note("text_differs", "sentences whose tokens were used, as their text differs", sentence.line)
        runs = decode_tags(sentence.tags, scheme)
        for start in (start for start, _, label in runs if label is None):
            message = f"illegal runs of tags in {scheme.upper()}, read as no entity (--scheme iob1 keeps them)"
            reading.note("illegal_tags", message, sentence.line_of(start))
        spans = [(places[start][0], places[end - 1][1], label) for start, end, label in runs if label]
        records.append(entity_record(text, spans, sentence.line, reading))
    return records
