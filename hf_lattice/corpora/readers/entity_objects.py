"""Entity corpora whose sentences are objects: a text and its spans, or tokens and their tags.

The dialects differ from plain spans only in where the spans are and what their offsets count.
"""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import accumulate
from types import UnionType
from typing import Any

from hf_lattice.corpora.readers.offsets import Document, Span, span_records
from hf_lattice.corpora.readers.pairs import names_pairs
from hf_lattice.corpora.readers.tag_lists import tagged_sentence
from hf_lattice.corpora.readers.tagged import Sentence, tagged_records
from hf_lattice.corpora.spans import UNKNOWN, parse_tag
from hf_lattice.io.reading import Reading, Record, fold, shown

DIALECTS = ("spans", "cluener", "gliner", "prodigy", "doccano")
_UNITS = {"prodigy": "code-point", "doccano": "utf-16"}
_DISCARDED = ("reject", "ignore")
# Keys as `fold` spells them, most telling first.
TEXT_KEYS = ("text", "sentence", "content", "originaltext", "rawtext", "context", "data", "文本", "句子", "内容")
_TOKEN_KEYS = ("tokens", "tokenizedtext", "words", "chars", "characters", "token")
_SPAN_KEYS = (
    *("entities", "spans", "ents", "entitylist", "entity", "mentions", "nertags", "ner", "nerlabels"),
    *("labels", "label", "tags", "tag", "annotations", "实体", "标签", "标注"),
)
_START_KEYS = ("start", "startoffset", "startidx", "startpos", "startindex", "startchar", "begin", "开始", "起始")
_END_KEYS = ("end", "endoffset", "endidx", "endpos", "endindex", "endchar", "stop", "结束")
_LABEL_KEYS = ("label", "labels", "type", "labeltype", "entitytype", "entitygroup", "tag", "category", "标签", "类型")
_WORD_KEYS = ("text", "word", "mention", "entity", "surface", "文本")
_OFFSET = re.compile(r"\s*-?\d{1,12}(\.0+)?\s*")

_fold_key = lru_cache(maxsize=1024)(fold)


def folded(value: object) -> Record:
    """An object's fields under folded keys, without nulls. Anything else has none."""
    return {_fold_key(key): item for key, item in value.items() if item is not None} if isinstance(value, dict) else {}


def first(fields: Record, keys: Sequence[str], kind: type | UnionType = object) -> Any:
    return next((fields[key] for key in keys if key in fields and isinstance(fields[key], kind)), None)


def _holds_entities(value: object) -> bool:
    if isinstance(value, list):
        return len(value) == 2 and isinstance(value[1], dict | list)
    tags = first(fields := folded(value), _SPAN_KEYS, str) or ""
    spaced = len(tags.split()) > 1 and ("O" in tags.split() or tags.startswith("B-"))
    return spaced or first(fields, (*_SPAN_KEYS, *_TOKEN_KEYS), list | dict) is not None


def recognises(sample: Sequence[tuple[int, object]], reading: Reading) -> bool:
    columns = len(reading.options.columns or ())
    if columns == 3 or names_pairs(list(folded(sample[0][1]))):
        return False
    return any(_holds_entities(value) for _, value in sample) or (columns == 2 and reading.options.labelled)


def parse_span(span: object, line: int, reading: Reading) -> Span:
    """From `[start, end, label, text]` or an object."""
    if isinstance(span, list) and len(span) <= 4:
        start, end, label, stated = span + [None] * (4 - len(span))
    else:
        fields = folded(span)
        start, end, label = (first(fields, keys) for keys in (_START_KEYS, _END_KEYS, _LABEL_KEYS))
        stated = first(fields, _WORD_KEYS if label is not None else _WORD_KEYS[:3])
        label = fields.get("entity") if label is None else label
    if not all(_OFFSET.fullmatch(str(offset)) for offset in (start, end)):
        raise reading.error(f"an entity needs whole numbers as start and end, and a label; found {shown(span)}", line)
    return Span(line, int(float(start)), int(float(end)), label, stated if isinstance(stated, str) else None)


def _dialect(value: Record, fields: Record) -> str:
    """By the keys that each tool adds. Other programs write doccano's shape too, and count code points."""
    if first(fields, _SPAN_KEYS, dict) is not None:
        return "cluener"
    if {"tokenizedtext", "ner"} <= fields.keys():
        return "gliner"
    if fields.get("answer") == "accept":
        return "prodigy"
    entity = folded((first(fields, ("entities", "annotations"), list) or [None])[0])
    corrected = isinstance(fields.get("label"), list) and "score" in entity
    has_ids = "id" in fields and (corrected or {"startoffset", "id"} <= entity.keys())
    return "doccano" if has_ids or value.keys() & {"Comments", "annotation_approver"} else "spans"


def _annotations(fields: Record, keys: Sequence[str], dialect: str, line: int, reading: Reading) -> Any:
    """The first list of spans or tags. A list of other strings, such as WikiANN's `spans`, comes last."""
    if dialect == "cluener" and (labels := first(fields, keys, dict)) is not None:
        try:
            listed = [(y, word, spans) for y, words in labels.items() for word, spans in (words or {}).items()]
            return [[*place, label, word] for label, word, places in listed for place in places or ()]
        except (AttributeError, TypeError):
            raise reading.error(f"expected {{label: {{word: [[start, end]]}}}}, found {shown(labels)}", line) from None
    if dialect == "doccano" and not reading.options.columns:  # What was imported comes back too, under its old key.
        edited = first(fields, ["entities"] if "relations" in fields else ["label", "labels"], list)
        if edited is not None and not any(isinstance(item, str) for item in edited):
            return edited
    filled = {key: fields[key] for key in keys if isinstance(fields.get(key), list) and fields[key]}
    spanned = [key for key, items in filled.items() if isinstance(items[0], list | dict)]
    if any(filled[key] != filled[spanned[0]] for key in spanned[1:]):
        message = f"records with spans under both {spanned[0]} and {spanned[1]}; the first is read (--columns chooses)"
        reading.note("several_lists", message, line)
    if not filled:
        return spaced.split() if isinstance(spaced := first(fields, keys), str) else spaced
    return min(filled.values(), key=lambda items: isinstance(items[0], str) and not parse_tag(items[0])[0])


@lru_cache(maxsize=1024)
def _resembles(key: str, known: tuple[str, ...]) -> bool:
    return key not in known and bool(get_close_matches(key, known, cutoff=0.8))


def _refuse_other_keys(value: Record, has_spans: bool, line: int, reading: Reading) -> None:
    """What stands under a key that is mistyped, or not known, must not be learned as no entity."""
    for key, item in value.items():
        name = _fold_key(key)
        if item and _resembles(name, ("unknown", "partial", "labelledtypes")):
            raise reading.error(f"has the key {shown(key)}; is it unknown, partial or labelled_types?", line)
        if has_spans or not item or name in (*TEXT_KEYS, *_TOKEN_KEYS, "unknown", "comments"):
            continue
        like_spans = isinstance(item, list) and re.search(r"^[\[{].*\d.*\d|^B-", str(item[0]))
        if like_spans or _resembles(name, _SPAN_KEYS):
            advice = "correct the key, or name it with --columns TEXT,ENTITIES"
            raise reading.error(f"has no known key for its entities, but has {shown(key)}; {advice}", line)


def _strings(items: list[object], line: int, reading: Reading) -> list[str]:
    if not all(type(item) in (str, int) for item in items):
        raise reading.error(f"tokens and tags must be strings, found {shown(items)}", line)
    return list(map(str, items))


def _check_characters_are_counted(document: Document, tokens: list[object], reading: Reading) -> None:
    ends = {0, *accumulate(len(str(token)) for token in tokens)}
    unproven = document.unit is None and all(span.stated is None and span.end <= len(tokens) for span in document.spans)
    if unproven and max(ends) == len(document.text) and any({span.start, span.end} - ends for span in document.spans):
        advice = "give --columns with the key of the tokens or of the text, and that of the entities"
        raise reading.error(f"its offsets could count tokens or characters; {advice}", document.line)


def _parse(value: Record, line: int, reading: Reading) -> Document | Sentence:
    fields, chosen = folded(value), [fold(name) for name in reading.options.columns or ()]
    dialect = reading.options.format if reading.options.format in DIALECTS else _dialect(value, fields)
    reading.format = reading.format if dialect == "spans" else dialect
    text = None if dialect == "gliner" else first(fields, chosen[:1] or TEXT_KEYS, str)
    tokens = first(fields, chosen[:1] or (*_TOKEN_KEYS, *TEXT_KEYS), list)
    if text is None and tokens is None:
        raise reading.error(f"found no text among the keys {shown(list(value))}; see --columns TEXT,ENTITIES", line)
    listed = _annotations(fields, chosen[1:2] or _SPAN_KEYS, dialect, line, reading)
    _refuse_other_keys(value, listed is not None, line, reading)
    if listed is None:
        reading.note("no_entities_key", "records with no list of entities, read as having none", line)
    listed, unknown, partial = listed or [], fields.get("unknown", []), fields.get("partial", False)
    if not (isinstance(listed, list) and isinstance(unknown, list) and partial in (True, False)):
        raise reading.error('the entities or tags and "unknown" must be lists, and "partial" true or false', line)
    if not isinstance(listed[0], list | dict) if listed else text is None and fields.keys() & {"nertags", "tags"}:
        if unknown:
            raise reading.error('"unknown" goes with spans; in a list of tags write "?"', line)
        if any(isinstance(tag, int) and tag != -100 for tag in listed) and not reading.options.tag_names:
            raise reading.error("the tags are numbers; name them in order with --tag-names O,B-PER,I-PER,...", line)
        tags = [UNKNOWN if partial and tag in ("O", "o") else tag for tag in _strings(listed, line, reading)]
        if tokens is None:
            return tagged_sentence(str(text), tags, line, reading)
        return tagged_sentence(_strings(tokens, line, reading), tags, line, reading)._replace(text=text)
    spans = [parse_span(span, line, reading) for span in listed if not _is_discarded(span, "spans", line, reading)]
    spans += [parse_span(span, line, reading)._replace(label=UNKNOWN) for span in unknown]
    if text is None:
        document = Document.of_tokens(line, _strings(tokens, line, reading), spans, dialect == "gliner")
    else:
        document = Document(line, text, spans, _UNITS.get(dialect), dialect == "cluener")
        _check_characters_are_counted(document, tokens or [], reading)
    document.partial = partial
    document.is_native = "entities" in fields and all(isinstance(span, dict) and "start" in span for span in listed)
    return document


def _is_discarded(item: object, kind: str, line: int, reading: Reading) -> bool:
    """By the `answer` of Prodigy's annotator."""
    if discarded := isinstance(item, dict) and item.get("answer") in _DISCARDED:
        reading.note(f"{kind}_not_accepted", f"{kind} whose answer is reject or ignore, left out", line)
    return discarded


def _objects(values: Iterable[tuple[int, object]], reading: Reading) -> Iterable[tuple[int, Record]]:
    for line, value in values:
        if isinstance(value, list) and len(value) == 2:  # spaCy's [text, {"entities": ...}]
            value = {"text": value[0], **(value[1] if isinstance(value[1], dict) else {"entities": value[1]})}
        if not isinstance(value, dict):
            raise reading.error(f"expected an object with a text and its entities, found {shown(value)}", line)
        if not _is_discarded(value, "records", line, reading):
            yield line, value


def read(values: Iterable[tuple[int, object]], reading: Reading) -> list[Record]:
    objects = list(_objects(values, reading))
    parsed = [_parse(value, line, reading) for line, value in objects]
    sentences = [item for item in parsed if isinstance(item, Sentence)]
    tagged = iter(tagged_records(sentences, reading) if sentences else ())
    spanned = iter(span_records([item for item in parsed if isinstance(item, Document)], reading))
    records = [next(tagged if isinstance(item, Sentence) else spanned) for item in parsed]
    for record, (line, value) in zip(records, objects, strict=True):
        if (types := value.get("labelled_types")) is not None:
            if not isinstance(types, list) or not all(isinstance(name, str) for name in types):
                raise reading.error(f'"labelled_types" must be a list of labels, not {shown(types)}', line)
            record["labelled_types"] = types
    return records
