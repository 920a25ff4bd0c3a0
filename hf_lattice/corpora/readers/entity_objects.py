"""Entity corpora whose sentences are objects: a text and its spans, or tokens and their tags."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import accumulate
from typing import Any

from hf_lattice.corpora.readers.offsets import Document, Span, span_records
from hf_lattice.corpora.readers.pairs import names_pairs
from hf_lattice.corpora.readers.tagged import Sentence, join_tokens, tagged_records
from hf_lattice.corpora.spans import parse_tag
from hf_lattice.io.reading import Reading, Record, fold, shown

# Under this key another reader hands over the spans that it has chosen, whatever else the object holds.
SPANS = "chosenspans"
# Keys as `fold` spells them, most telling first.
TEXT_KEYS = ("text", "sentence", "content", "originaltext", "rawtext", "context", "data", "文本", "句子", "内容")
_TOKEN_KEYS = ("tokens", "tokenizedtext", "words", "chars", "characters", "token")
SPAN_KEYS = (
    *("entities", "spans", "ents", "entitylist", "entity", "mentions", "nertags", "ner", "nerlabels"),
    *("labels", "label", "tags", "tag", "annotations", "实体", "标签", "标注"),
)
_START_KEYS = ("start", "startoffset", "startidx", "startpos", "startindex", "startchar", "begin", "开始", "起始")
_END_KEYS = ("end", "endoffset", "endidx", "endpos", "endindex", "endchar", "stop", "结束")
_LABEL_KEYS = ("label", "labels", "type", "labeltype", "entitytype", "entitygroup", "tag", "category", "标签", "类型")
_WORD_KEYS = ("text", "word", "mention", "entity", "surface", "文本")
_OFFSET = re.compile(r"\s*-?\d{1,12}(\.0+)?\s*")

_fold_key = lru_cache(maxsize=1024)(fold)


def folded(value: Any) -> dict[str, Any]:
    """An object's fields under folded keys, without nulls. Anything else has none."""
    return {_fold_key(key): item for key, item in value.items() if item is not None} if isinstance(value, dict) else {}


def first(fields: dict[str, Any], keys: Sequence[str], kind: Any = object) -> Any:
    return next((fields[key] for key in keys if key in fields and isinstance(fields[key], kind)), None)


def _holds_entities(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) == 2 and isinstance(value[1], dict | list)
    tags = first(fields := folded(value), SPAN_KEYS, str) or ""
    spaced = len(tags.split()) > 1 and ("O" in tags.split() or tags.startswith("B-"))
    return spaced or first(fields, (*SPAN_KEYS, *_TOKEN_KEYS), list | dict) is not None


def recognises(sample: Sequence[tuple[int, Any]], reading: Reading) -> bool:
    columns = len(reading.options.columns or ())
    if columns == 3 or names_pairs(list(folded(sample[0][1]))):
        return False
    return any(_holds_entities(value) for _, value in sample) or (columns == 2 and reading.options.labelled)


def parse_span(span: Any, line: int, reading: Reading) -> Span:
    """From `[start, end, label, text]`, `[label, start, end, text]` or an object."""
    start = end = label = stated = None
    if isinstance(span, Span):
        return span
    if isinstance(span, list) and len(span) in (2, 3, 4):
        if (
            len(span) > 2
            and isinstance(span[0], str)
            and not _OFFSET.fullmatch(span[0])
            and _OFFSET.fullmatch(str(span[2]))
        ):
            span = [span[1], span[2], span[0], *span[3:]]
        start, end, label, stated = [*span, None, None][:4]
    elif fields := folded(span):
        start, end = first(fields, _START_KEYS), first(fields, _END_KEYS)
        if len(both := first(fields, ("offset", "offsets", "span", "pos"), list) or []) == 2:
            start, end = both
        label, stated = first(fields, _LABEL_KEYS), first(fields, _WORD_KEYS, str)
        if label is None:
            label, stated = fields.get("entity"), first(fields, _WORD_KEYS[:3], str)
    if start is None or end is None:
        raise reading.error(f"an entity needs a start, an end and a label, found {shown(span)}", line)
    for offset in (start, end):
        if not _OFFSET.fullmatch(str(offset)):
            raise reading.error(f"an offset must be a whole number, not {shown(offset)}", line)
    return Span(line, int(float(start)), int(float(end)), label, stated if isinstance(stated, str) else None)


def _document(text: Any, tokens: Any, spans: Any, fields: dict[str, Any], line: int, reading: Reading) -> Document:
    unknown, partial, places = fields.get("unknown", []), fields.get("partial", False), None
    if not isinstance(unknown, list) or partial not in (True, False):
        raise reading.error('"unknown" must be a list of spans, and "partial" true or false', line)
    if text is None:
        tokens = _tokens(tokens, line, reading)
        text, starts = join_tokens(tokens, any(len(token) > 1 for token in tokens))
        places = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]
    is_native = spans is fields.get("entities") and all(isinstance(s, dict) and "start" in s for s in spans or ())
    spans, unknown = ([parse_span(span, line, reading) for span in listed] for listed in (spans or (), unknown))
    if places is None and tokens and all(isinstance(token, str) for token in tokens) and "".join(tokens) == text:
        ends = {0, *accumulate(map(len, tokens))}
        unproven = all(span.stated is None and span.unit is None and span.end <= len(tokens) for span in spans)
        if unproven and any({span.start, span.end} - ends for span in spans):
            advice = "give --columns with the key of the tokens or of the text, and that of the entities"
            raise reading.error(f"its offsets could count tokens or characters; {advice}", line)
    return Document(line, text, spans, places, unknown, partial, is_native)


def _tokens(value: Any, line: int, reading: Reading) -> list[str]:
    if not all(isinstance(token, str | int) and not isinstance(token, bool) for token in value):
        raise reading.error(f"tokens and tags must be strings, found {shown(value)}", line)
    return [str(token) for token in value]


def _sentence(text: Any, tokens: Any, tags: list[Any], partial: bool, line: int, reading: Reading) -> Sentence:
    if any(isinstance(tag, int) and tag != -100 for tag in tags) and not reading.options.tag_names:
        raise reading.error("the tags are numbers; name them in order with --tag-names O,B-PER,I-PER,...", line)
    if tokens is None:
        tokens, text = list(text) if len(text) == len(tags) else text.split(), None
    if len(tokens) != len(tags):
        raise reading.error(f"has {len(tokens)} tokens but {len(tags)} tags", line)
    names = ["?" if partial and tag in ("O", "o") else tag for tag in _tokens(tags, line, reading)]
    return Sentence(line, [token or " " for token in _tokens(tokens, line, reading)], names, text)


def _annotations(fields: dict[str, Any], keys: Sequence[str], line: int, reading: Reading) -> Any:
    """The first list of spans or tags. A list of other strings, such as WikiANN's `spans`, comes last."""
    filled = {key: fields[key] for key in keys if isinstance(fields.get(key), list) and fields[key]}
    spanned = [key for key, items in filled.items() if isinstance(items[0], list | dict)]
    if any(filled[key] != filled[spanned[0]] for key in spanned[1:]):
        message = f"records with spans under both {spanned[0]} and {spanned[1]}; the first is read (--columns chooses)"
        reading.note("several_lists", message, line)
    if not filled:
        return first(fields, keys)
    return min(filled.values(), key=lambda items: isinstance(items[0], str) and not parse_tag(items[0])[0])


@lru_cache(maxsize=1024)
def _resembles(key: str, known: tuple[str, ...]) -> bool:
    return key not in known and bool(get_close_matches(key, known, cutoff=0.8))


def _refuse_other_keys(value: dict[str, Any], has_spans: bool, line: int, reading: Reading) -> None:
    """What stands under a key that is mistyped, or not known, must not be learned as no entity."""
    for key, item in value.items():
        name = _fold_key(key)
        if item and _resembles(name, ("unknown", "partial", "labelledtypes")):
            raise reading.error(f"has the key {shown(key)}; is it unknown, partial or labelled_types?", line)
        if has_spans or not item or name in (*TEXT_KEYS, *_TOKEN_KEYS, "unknown", "comments"):
            continue
        like_spans = isinstance(item, list) and re.search(r"^[\[{].*\d.*\d|^B-", str(item[0]))
        if like_spans or _resembles(name, SPAN_KEYS):
            advice = "correct the key, or name it with --columns TEXT,ENTITIES"
            raise reading.error(f"has no known key for its entities, but has {shown(key)}; {advice}", line)


def _parsed(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Document | Sentence]:
    chosen = [fold(name) for name in reading.options.columns or ()]
    for line, value in values:
        if isinstance(value, list) and len(value) == 2:  # spaCy's [text, {"entities": ...}]
            value = {"text": value[0], **(value[1] if isinstance(value[1], dict) else {"entities": value[1]})}
        if not isinstance(value, dict):
            raise reading.error(f"expected an object with a text and its entities, found {shown(value)}", line)
        fields = folded(value)
        text_keys, span_keys = ([chosen[0]], [chosen[1]]) if chosen else (TEXT_KEYS, SPAN_KEYS)
        span_keys = [SPANS] if SPANS in fields else span_keys
        text = first(fields, text_keys, str)
        tokens = first(fields, text_keys if chosen else (*_TOKEN_KEYS, *text_keys), list)
        if text is None and tokens is None:
            keys = [key for key in value if key != SPANS]
            raise reading.error(f"found no text among the keys {shown(keys)}; see --columns TEXT,ENTITIES", line)
        spans = _annotations(fields, span_keys, line, reading)
        _refuse_other_keys(value, spans is not None, line, reading)
        if spans is None:
            reading.note("no_entities_key", "records with no list of entities, read as having none", line)
        spans = spans.split() if isinstance(spans, str) else spans
        if not isinstance(spans, list | None):
            raise reading.error(f"expected a list of entities or tags, found {shown(spans)}", line)
        if spans and not isinstance(spans[0], list | dict | Span):
            if fields.get("unknown"):
                raise reading.error('"unknown" goes with spans; in a list of tags write "?"', line)
            yield _sentence(text, tokens, spans, fields.get("partial") is True, line, reading)
        elif text is None and tokens and spans == [] and first(fields, ("nertags", "tags"), list) is not None:
            raise reading.error(f"has {len(tokens)} tokens but 0 tags", line)
        else:
            yield _document(text, tokens, spans, fields, line, reading)


def read(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    values = list(values)
    parsed = list(_parsed(values, reading))
    sentences = [item for item in parsed if isinstance(item, Sentence)]
    tagged = iter(tagged_records(sentences, reading) if sentences else ())
    spanned = iter(span_records([item for item in parsed if isinstance(item, Document)], reading))
    records = [next(tagged if isinstance(item, Sentence) else spanned) for item in parsed]
    for record, (line, value) in zip(records, values, strict=True):
        if isinstance(value, dict) and (types := value.get("labelled_types")) is not None:
            if not isinstance(types, list) or not all(isinstance(name, str) for name in types):
                raise reading.error(f'"labelled_types" must be a list of labels, not {shown(types)}', line)
            record["labelled_types"] = types
    return records
