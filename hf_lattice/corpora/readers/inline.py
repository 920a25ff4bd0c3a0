"""One sentence a line, with its entities marked in place. Marks may nest."""

import re
from collections.abc import Iterable, Sequence

from hf_lattice.corpora.readers.tagged import entity_record
from hf_lattice.io.reading import Line, Reading, Record, peek, shown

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


def style_of(lines: Sequence[Line]) -> str | None:
    """The style that marks the most of the first lines, if it marks one in twenty."""
    texts = [line[:5000] for _, line in lines[:500] if line.strip()]
    counts = {name: sum(all(re.search(m, text) for m in marks) for text in texts) for name, marks in _STYLES.items()}
    style = max(counts, key=counts.__getitem__)
    pairs = 2 * sum(bool(_PAIR_ROW.search(text)) for text in texts) > len(texts)
    return style if 20 * counts[style] >= len(texts) > 0 and not pairs else None


def recognises(sample: Sequence[Line], reading: Reading) -> bool:
    if not reading.options.labelled or reading.options.columns or _MARKUP_FILE.match(sample[0][1]):
        return False
    return style_of(sample) is not None


def _record(number: int, line: str, marks: re.Pattern[str], reading: Reading) -> Record:
    text, at, spans = "", 0, []
    opened: list[tuple[int, str]] = []
    for mark in marks.finditer(line):
        label = next(filter(None, mark.groups()[1:]), "")
        if mark["opening"] is None and not opened and not label:
            continue
        text, at = text + line[at : mark.start()], mark.end()
        if mark["opening"] is not None:
            opened.append((len(text), label))
        elif not opened or len({opened[-1][1], label} - {""}) > 1 or opened[-1][0] == len(text):
            raise reading.error(f"the mark {shown(mark[0])} closes no entity, or an empty one", number)
        else:
            start, opening_label = opened.pop()
            spans.append((start, len(text), (label or opening_label).strip()))
    if opened:
        raise reading.error(f"the entity {shown((text + line[at:])[opened[-1][0] :])} is never closed", number)
    return entity_record(text + line[at:], spans, number, reading)


def read(lines: Iterable[Line], reading: Reading) -> list[Record]:
    sample, lines = peek(lines)
    if (style := style_of(sample)) is None:
        raise reading.error("found no entities marked like {{PER:张三}}, [@张三#PER*], <PER>张三</PER> or [张三](PER)")
    reading.format += f" ({style})"
    marks = re.compile("(?P<opening>{})|{}".format(*_STYLES[style]))
    return [_record(number, line.rstrip(" \t"), marks, reading) for number, line in lines if line.strip()]
