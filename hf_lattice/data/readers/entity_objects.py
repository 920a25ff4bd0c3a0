"""Entity corpora whose sentences are objects: spans, tokens and tags, CLUENER, doccano and Label Studio."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from hf_lattice.data.readers.offsets import Document
from hf_lattice.data.readers.reading import Reading, Record, fold, shown
from hf_lattice.data.readers.tagged import Sentence, join_tokens, tagged_records

# Keys as `fold` spells them, most telling first.
TEXT_KEYS = ("text", "sentence", "content", "originaltext", "rawtext", "context", "data", "文本", "句子", "内容")
_TOKEN_KEYS = ("tokens", "words", "chars", "characters", "token")
SPAN_KEYS = (
    *("entities", "spans", "ents", "entitylist", "entity", "mentions", "nertags", "ner", "nerlabels"),
    *("labels", "label", "tags", "tag", "annotations", "实体", "标签", "标注"),
)
_START_KEYS = ("start", "startoffset", "startidx", "startpos", "startindex", "startchar", "begin", "开始", "起始")
_END_KEYS = ("end", "endoffset", "endidx", "endpos", "endindex", "endchar", "stop", "结束")
_LABEL_KEYS = ("label", "labels", "type", "labeltype", "entitytype", "entitygroup", "tag", "category", "标签", "类型")
_WORD_KEYS = ("text", "word", "mention", "entity", "surface", "文本")

_fold_key = lru_cache(maxsize=1024)(fold)


def _folded(value: dict[str, Any]) -> dict[str, Any]:
    return {_fold_key(key): item for key, item in value.items() if item is not None}


def _first(fields: dict[str, Any], keys: Sequence[str], kind: Any = object) -> Any:
    return next((fields[key] for key in keys if key in fields and isinstance(fields[key], kind)), None)


def holds_entities(value: Any) -> bool:
    """Whether a value is a labelled sentence rather than a pair."""
    if isinstance(value, list):
        return len(value) == 2 and isinstance(value[1], dict | list)
    if not isinstance(value, dict):
        return False
    fields = _folded(value)
    tags = _first(fields, SPAN_KEYS, str)
    spaced = tags is not None and len(tags.split()) > 1 and ("O" in tags.split() or tags.startswith("B-"))
    return spaced or _first(fields, (*SPAN_KEYS, *_TOKEN_KEYS), list | dict) is not None or bool(_regions(fields))


def _regions(fields: dict[str, Any]) -> list[Any]:
    """Label Studio's JSON-MIN keeps regions under whatever name the project gave its control."""
    lists = [item for item in fields.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
    return [region for item in lists if {"start", "end", "labels"} <= item[0].keys() for region in item]


def _label_studio(fields: dict[str, Any], line: int, reading: Reading) -> dict[str, Any]:
    """A task of the full export as a plain object of spans, empty if nobody has labelled it."""
    reading.format = "label-studio"
    data = _folded(fields["data"])
    strings = [item for item in data.values() if isinstance(item, str)]
    text = strings[0] if len(strings) == 1 else _first(data, [*map(fold, reading.options.columns or ()), *TEXT_KEYS])
    listed = _first(fields, ("annotations", "completions"), list) or []
    done = [item for item in listed if isinstance(item, dict) and not item.get("was_cancelled")]
    if not done:
        reading.note("unannotated", "tasks with no annotation, left out", line)
        return {}
    if len(done) > 1:
        reading.note("annotations", "tasks with several annotations; the ground truth or else the last is used", line)
    results = next((item for item in done if item.get("ground_truth")), done[-1]).get("result")
    if not isinstance(results, list):
        raise reading.error(f"an annotation's result must be a list, not {shown(results)}", line)
    values = [result.get("value") if isinstance(result, dict) else None for result in results]
    return {"text": text, "spans": [value for value in values if isinstance(value, dict) and "labels" in value]}


def _span_parts(span: Any, line: int, reading: Reading) -> tuple[Any, Any, Any, str | None]:
    """`(start, end, label or labels, stated text)`."""
    if isinstance(span, list) and len(span) in (2, 3, 4):
        if len(span) > 2 and isinstance(span[0], str) and not span[0].isdecimal():
            span = [span[1], span[2], span[0], *span[3:]]
        start, end, label, stated = [*span, None, None][:4]
        return start, end, label, stated if isinstance(stated, str) else None
    if isinstance(span, dict):
        fields = _folded(span)
        start, end = _first(fields, _START_KEYS), _first(fields, _END_KEYS)
        if len(both := _first(fields, ("offset", "offsets", "span", "pos"), list) or []) == 2:
            start, end = both
        label, stated = _first(fields, _LABEL_KEYS), _first(fields, _WORD_KEYS, str)
        if label is None:
            label, stated = fields.get("entity"), _first(fields, _WORD_KEYS[:3], str)
        if "startoffset" in fields and reading.format == "json":
            reading.format = "doccano"
        if start is not None and end is not None:
            return start, end, label, stated
    raise reading.error(f"an entity needs a start, an end and a label, found {shown(span)}", line)


def _add_cluener(document: Document, labels: dict[str, Any], line: int, reading: Reading) -> None:
    reading.format = "cluener"
    for label, words in labels.items():
        if not isinstance(words, dict | None) or not all(isinstance(s, list | None) for s in (words or {}).values()):
            raise reading.error(f"expected {{label: {{word: [[start, end]]}}}}, found {shown(words)}", line)
        for word, spans in (words or {}).items():
            for span in spans or ():
                start, end, _, _ = _span_parts(span, line, reading)
                document.add(document.span(start, end, line, word, inclusive=True), label, line)


def _span_record(text: str | list[str], spans: Any, fields: dict[str, Any], line: int, reading: Reading) -> Record:
    # With tokens and no text, offsets count tokens.
    tokens = text if isinstance(text, list) else None
    joined, starts = (text, []) if isinstance(text, str) else join_tokens(text, any(len(word) > 1 for word in text))
    document, over_tokens = Document(joined, reading), Document("t" * len(tokens or ()), reading)

    def place(start: Any, end: Any, stated: str | None) -> tuple[int, int]:
        if tokens is None:
            return document.span(start, end, line, stated)
        first, last = over_tokens.span(start, end, line)
        if stated is not None and "".join(stated.split()) != "".join("".join(tokens[first:last]).split()):
            raise reading.error(f"tokens {start} to {end} are not the stated {shown(stated)}; see --span-ends", line)
        return starts[first], starts[last - 1] + len(tokens[last - 1])

    if isinstance(spans, dict):
        _add_cluener(document, spans, line, reading)
    for span in spans if isinstance(spans, list) else ():
        start, end, labels, stated = _span_parts(span, line, reading)
        for label in labels if isinstance(labels, list) and labels else [labels]:
            document.add(place(start, end, stated), label, line)
    record, unknown, partial = document.record(), fields.get("unknown", []), fields.get("partial", False)
    if not isinstance(unknown, list) or partial not in (True, False):
        raise reading.error('"unknown" must be a list of spans, and "partial" true or false', line)
    gaps = sorted(place(*_span_parts(span, line, reading)[:2], None) for span in unknown)
    if partial:
        gaps, at = [], 0
        for entity in [*record["entities"], {"start": len(joined), "end": len(joined)}]:
            gaps += [(at, entity["start"])] if at < entity["start"] else []
            at = max(at, entity["end"])
    return {**record, "unknown": [{"start": start, "end": end} for start, end in gaps]} if gaps else record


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


def _parsed(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Record | Sentence]:
    chosen = [fold(name) for name in reading.options.columns or ()]
    for line, value in values:
        if isinstance(value, list) and len(value) == 2:  # spaCy's [text, {"entities": ...}]
            value = {"text": value[0], **(value[1] if isinstance(value[1], dict) else {"entities": value[1]})}
        if not isinstance(value, dict):
            raise reading.error(f"expected an object with a text and its entities, found {shown(value)}", line)
        fields = _folded(value)
        if task := isinstance(fields.get("data"), dict):
            fields = _label_studio(fields, line, reading)
            if not fields:
                continue
        text_keys, span_keys = ([chosen[0]], [chosen[1]]) if chosen and not task else (TEXT_KEYS, SPAN_KEYS)
        text = _first(fields, text_keys, str)
        tokens = _first(fields, text_keys if chosen else (*_TOKEN_KEYS, *text_keys), list)
        if text is None and tokens is None:
            raise reading.error(f"found no text among the keys {shown(list(value))}; see --columns TEXT,ENTITIES", line)
        filled = [fields[key] for key in span_keys if isinstance(fields.get(key), list | dict) and fields[key]]
        spans = filled[0] if filled else _regions(fields) or _first(fields, span_keys)
        if "annotationid" in fields:
            reading.format = "label-studio"
        elif spans is None:
            reading.note("no_entities_key", "records with no list of entities, read as having none", line)
        spans = spans.split() if isinstance(spans, str) else spans
        if not isinstance(spans, list | dict | None):
            raise reading.error(f"expected a list of entities or tags, found {shown(spans)}", line)
        if isinstance(spans, list) and spans and not isinstance(spans[0], list | dict):
            if fields.get("unknown"):
                raise reading.error('"unknown" goes with spans; in a list of tags write "?"', line)
            yield _sentence(text, tokens, spans, fields.get("partial") is True, line, reading)
        elif text is None and tokens and spans == [] and _first(fields, ("nertags", "tags"), list) is not None:
            raise reading.error(f"has {len(tokens)} tokens but 0 tags", line)
        else:
            yield _span_record(_tokens(tokens, line, reading) if text is None else text, spans, fields, line, reading)


def read_entity_objects(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    parsed = list(_parsed(values, reading))
    sentences = [item for item in parsed if isinstance(item, Sentence)]
    tagged = iter(tagged_records(sentences, reading) if sentences else ())
    return [next(tagged) if isinstance(item, Sentence) else item for item in parsed]
