"""A table as sentence pairs: which columns hold the two texts and the label, by their headings or by what they hold."""

import re
from collections.abc import Iterator, Sequence

from hf_lattice.corpora.readers.pair_labels import GRADED_HEADINGS, binary, is_label, pair_labels
from hf_lattice.io.reading import Reading, Record, cell_text, fold, shown
from hf_lattice.io.schema import IDS, Schema
from hf_lattice.io.table_output import unguarded
from hf_lattice.io.tables import Table
from hf_lattice.io.texts import as_json, kept_columns

_STEM = "(?:text|sentence|sent|seq|question|query|string|title|s|q|t|句子|文本|问题|问句|语句|句|问)?"
ROLES = {
    "text_a": [
        f"{_STEM}(?:a|1|一|甲|left)|first(?:sentence)?|premise|source|anchor|第一句|前提|原句|标准问题?",
        "text|sentence|query|question|文本|句子|问题",
    ],
    "text_b": [
        f"{_STEM}(?:b|2|二|乙|right)|second(?:sentence)?|hypothesis|target|textpair|candidate|第二句|假设|相似问题?"
    ],
    # Any column of texts, such as 用户问题 or standard_query. A text like 还款问题 is none.
    "text": [
        "(?:用户|客户|标准|相似|原始?|源|候选|扩展|输入|目标|待?匹配|参考|改写|测试|常见|user|customer|standard|std|similar"
        "|original|source|target|candidate|input|reference|test|faq)?(?:的?(?:问[题句法]?|提问|文本|句子?|语句|标题)"
        "|question|query|text|sentence|title)s?[12ab一二]?|q"
    ],
    "answer": ["a|(?:标准|参考|客服)?(?:答案?|回答|回复|答复)(?:内容)?|answers?|reply|response"],
    "label": [
        "label",
        "labels|gold(?:label)?|(?:is)?(?:duplicate|match|similar)|quality|y|标签|标注|结果|是否(?:相似|匹配|相同|一致|同义)",
        "|".join(GRADED_HEADINGS),
        "class|类别",
    ],
    "id": [f"{IDS}|index|no|unnamed0|行号"],
}
_SCHEMA = Schema(ROLES)
_CODE = re.compile(r"\s*([A-Za-z]{0,8}[-_]?\d[\d_-]*(\.0)?|[0-9a-f-]{16,})\s*")
_LONGEST_CLASS = 8
_FAQ_ADVICE = "`hf-lattice index` makes it searchable, and --columns TEXT_A,TEXT_B,LABEL reads it as pairs"


def names_pairs(headings: Sequence[str]) -> bool:
    return {"text_a", "text_b"} <= _SCHEMA.columns(headings).keys()


def _is_binary(cells: Sequence[str]) -> bool:
    return all(binary(cell) is not None for cell in cells)


def _is_code(cells: Sequence[str]) -> bool:
    return all(map(_CODE.fullmatch, cells)) and not _is_binary(cells)


def _is_latin(cells: Sequence[str]) -> bool:
    return all(cell.isascii() and " " not in cell.strip() for cell in cells)


def _class_column(texts: list[int], used: dict[int, list[str]], table: Table) -> list[int]:
    """Of three columns of words, class names are the only one not in Chinese, or the one that repeats itself."""
    if len(latin := [i for i in texts if _is_latin(used[i])]) == 1:
        return latin
    labelled, (least, other, _) = table.reading.options.labelled, sorted(texts, key=lambda i: len(set(used[i])))
    repeats = 3 * len(set(used[least])) <= 2 * len(set(used[other]))
    if repeats and labelled and sum(map(len, used[least])) > _LONGEST_CLASS * len(used[least]):
        raise table.reading.error(f"column {least + 1} holds no labels; if it is a FAQ, {_FAQ_ADVICE}", table.line)
    return [least] if repeats and (labelled or least == texts[2]) else []


def _candidates(table: Table, used: dict[int, list[str]]) -> tuple[list[int], list[int]]:
    """The columns that could be the texts, and those that could be the label."""
    roles, labelled = _SCHEMA.columns(table.header), table.reading.options.labelled
    labels, names = roles.get("label", []), list(map(fold, table.header or ()))
    used = {i: cells for i, cells in used.items() if i not in roles.get("id", ())}
    short = [i for i, cells in used.items() if 2 * sum(map(is_label, cells)) >= len(cells) or _is_code(cells)]
    scored = any(names[i] not in ("类别", "class") for i in labels) or any(_is_binary(used[i]) for i in short)
    if labelled and {"text", "answer"} <= roles.keys() and not scored:
        cause = f"is a FAQ table ({shown(table.header)}), not labelled pairs"
        raise table.reading.error(f"{cause}; {_FAQ_ADVICE}", table.line)
    short += [i for i, name in enumerate(names) if labels and name.startswith("label")]
    texts = [i for i in used if i not in short + labels]
    if len(roles.get("text_a", ())) == len(roles.get("text_b", ())) == 1:
        texts = roles["text_a"] + roles["text_b"]
    elif len(texts) == 3 and not labels:
        labels = _class_column(texts, used, table)
        texts = [i for i in texts if i not in labels]
    elif len(used) == 2 and not (labelled or labels):
        texts = list(used)
    if labels or not texts:
        return texts, labels
    # Whole numbers may be ids or classes. Ids stand before a text, or differ in every row.
    others = [i for i in used if i not in texts]
    repeats = [i for i in others if not _is_code(used[i]) or len(set(used[i])) < max(len(used[i]), 7 * (i > texts[-1]))]
    return texts, [i for i in repeats if not _is_code(used[i]) or i > texts[-1]] or repeats


def _places(table: Table) -> list[int]:
    """The columns of the two texts and, if labels are read, of the label."""
    reading, labelled = table.reading, table.reading.options.labelled
    if reading.options.columns:
        if len(reading.options.columns) == 2 and labelled:
            raise reading.error("--columns needs a label column too: TEXT_A,TEXT_B,LABEL", table.line)
        return [table.column(name, "--columns") for name in reading.options.columns][: 2 + labelled]
    rows = [["" if isinstance(cell, list | dict) else cell_text(cell) for cell in cells] for cells in table.sample]
    used = {i: cells for i in range(table.width) if (cells := [r[i] for r in rows if i < len(r) and r[i].strip()])}
    is_plain = table.header is None and (len(used) < 2 or 2 * sum(len(cells) > 1 for cells in rows) < len(rows))
    texts, labels = ([], []) if is_plain else _candidates(table, used)
    # Chinese words beside their Latin tags are a dictionary.
    tags = {_is_latin(used.get(i, [])) and (not labels or max(map(len, used.get(i, [""]))) < 5) for i in texts}
    if (len(texts) < 2 or (labelled and len(tags) > 1 and len(texts) == 2)) and not names_pairs(table.header or ()):
        found = f"it is plain text, such as {shown(' '.join(rows[0]))}" if is_plain else table.describe()
        advice = "if it is in one of the formats in docs/data-formats.md, name that with --format"
        raise reading.error(f"holds neither labelled entities nor pairs: {found}; {advice}", table.line)
    if len(texts) != 2:
        cause = "cannot tell which two columns are the texts"
    elif labelled and len(labels) != 1:
        cause = "several columns could be the label" if labels else "the label column is missing"
    else:
        return texts + labels[:labelled]
    raise reading.error(f"{cause}: {table.describe()}; give --columns TEXT_A,TEXT_B,LABEL", table.line)


def _pairs(table: Table, places: list[int], reading: Reading) -> Iterator[Record]:
    """With the label still as written."""
    reserved = ("text_a", "text_b", "label", "score", "scores", "truncated", "entities", "place")
    kept = {} if reading.keep is None else kept_columns(table, reading.keep, places, reserved)
    for line, cells in table.rows(blanks=reading.keep is not None):
        pair = {name: table.text(cells[i], name, line) for name, i in zip(reserved, places, strict=False)}
        if empty := [name for name, cell in pair.items() if not cell.strip()]:
            if reading.keep is None:
                raise reading.error(f"{empty[0]} is empty or missing", line)
            reading.note("empty", "rows that lack a text, which keep their places and get no score", line)
        if table.kind == "text":
            pair = {name: unguarded(cell) for name, cell in pair.items()}
        yield {**{name: as_json(cells[i]) for name, i in kept.items()}, **pair, "place": (reading.path, line)}


def read(table: Table, reading: Reading) -> Iterator[Record]:
    """Pairs in order. They stream when unlabelled; the type of the labels is judged on all of them."""
    reading.task = "match"
    if not (table.sample or table.header):
        return
    pairs = _pairs(table, places := _places(table), reading)
    if not reading.options.labelled:
        yield from pairs
        return
    found = list(pairs)
    cells = [(pair["place"][1], pair["label"].strip()) for pair in found]
    labels = pair_labels(cells, table.header[places[2]] if table.header else "", reading)
    yield from (pair | {"label": label} for pair, label in zip(found, labels, strict=True) if label is not None)
