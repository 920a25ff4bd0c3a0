"""One sentence a line, with its entities marked in place. Marks may nest."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hf_lattice.corpora.readers.offsets import Document, Span, span_records
from hf_lattice.io.reading import Line, Reading, ReadOptions, Record, peek, shown

_LABEL = r"[^\W\d][\w.-]{0,60}"
_HTML = "(?!(?:a|b|i|u|p|s|em|strong|span|div|font|sub|sup|li|td|h[1-6])[ >])"
# An opening and a closing mark, of which one holds the label.
_STYLES = {
    "BosonNLP": (rf"\{{\{{ *({_LABEL}) *[:：] *", r"\}\}"),
    "YEDDA": (r"\[[@$](?=[^\]]{1,500}?#[^#\]]{1,60}\*\])", r"#([^#\[\]*]{1,60})\*\]"),
    "ENAMEX": (rf"<(?:ENAMEX|TIMEX|NUMEX) +TYPE=\"({_LABEL})\"[^<>]{{0,200}}>", r"</(?:ENAMEX|TIMEX|NUMEX)>"),
    "XML": (rf"<{_HTML}({_LABEL})>", rf"</{_HTML}({_LABEL})>"),
    "Rasa": (rf"\[(?=[^\[\]]{{1,500}}\]\({_LABEL}\))", rf"\]\(({_LABEL})\)"),
}
_MARKUP_FILE = re.compile(r"\s*<(\?xml|!doctype|html)", re.IGNORECASE)
_PAIR_ROW = re.compile(r"\t.*\t|^[01][,\t]|[,\t][01]\s*$")


def style_of(lines: Iterable[Line]) -> str | None:
    """The style that marks the most of the first lines, if it marks one in twenty."""
    texts = [line[:5000] for _, line in peek(lines, 500)[0] if line.strip()]
    counts = {
        name: sum(all(re.search(mark, text) for mark in marks) for text in texts) for name, marks in _STYLES.items()
    }
    style = max(counts, key=counts.__getitem__)
    pairs = 2 * sum(bool(_PAIR_ROW.search(text)) for text in texts) > len(texts)
    return style if 20 * counts[style] >= len(texts) > 0 and not pairs else None


def recognises(sample: Sequence[Line], reading: Reading) -> bool:
    if not reading.options.labelled or reading.options.columns or _MARKUP_FILE.match(sample[0][1]):
        return False
    return style_of(sample) is not None


def _document(number: int, line: str, marks: re.Pattern[str], reading: Reading) -> Document:
    text, at, spans = "", 0, []
    opened: list[tuple[int, str | None]] = []
    for mark in marks.finditer(line):
        label = next(filter(None, mark.groups()[1:]), None)
        if mark["opening"] is None and not opened and label is None:
            continue
        text, at = text + line[at : mark.start()], mark.end()
        if mark["opening"] is not None:
            opened.append((len(text), label))
        elif not opened or len({opened[-1][1], label} - {None}) > 1:
            raise reading.error(f"the mark {shown(mark[0])} closes no entity that is open", number)
        else:
            start, opening_label = opened.pop()
            spans.append(Span(number, start, len(text), label or opening_label, unit="code-point"))
    if opened:
        raise reading.error(f"the entity {shown((text + line[at:])[opened[-1][0] :])} is never closed", number)
    return Document(number, text + line[at:], spans)


def read(lines: Iterable[Line], reading: Reading) -> list[Record]:
    sample, lines = peek(lines)
    if (style := style_of(sample)) is None:
        raise reading.error("found no entities marked like {{PER:张三}}, [@张三#PER*], <PER>张三</PER> or [张三](PER)")
    reading.format = f"inline ({style})"
    marks = re.compile("(?P<opening>{})|{}".format(*_STYLES[style]))
    documents = [_document(number, line.rstrip(" \t"), marks, reading) for number, line in lines if line.strip()]
    # The offsets are ours, so the flags that describe a file's offsets do not apply.
    return span_records(documents, replace(reading, options=ReadOptions()))
