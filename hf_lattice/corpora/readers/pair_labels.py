"""What a column of pair labels means: match or not, a class, or a degree of similarity."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from hf_lattice.io.reading import Reading, fold, shown

_YES = """true t yes y pos positive match matched matching similar same duplicate isduplicate paraphrase equivalent
    relevant 是 对 真 正 正例 正样本 相似 相同 匹配 一致 同义 相关 等价 重复"""
_NO = """false f no n neg negative mismatch nomatch notmatch nonmatch unmatch unmatched notmatched dissimilar notsimilar
    different notsame notduplicate nonduplicate notparaphrase nonparaphrase notequivalent irrelevant
    否 不是 错 假 负 负例 负样本 不相似 不同 不相同 不匹配 不一致 不同义 不相关 无关 不等价 不重复"""
_WORDS = {**dict.fromkeys(_YES.split(), 1), **dict.fromkeys(_NO.split(), 0)}
_SIGNS = {"√": 1, "✓": 1, "✔": 1, "×": 0, "✗": 0, "✘": 0}
_NUMBER = re.compile(r"[-+]?(\d{1,30}([.,]\d*)?|\.\d+)(e[-+]?\d{1,2})?%?", re.IGNORECASE | re.ASCII)
GRADED_HEADINGS = ("score", "similarity", "sim", "similarityscore", "relatedness", "分数", "得分", "相似度")


@lru_cache(maxsize=4096)
def number(cell: str) -> float | None:
    """The number in a cell, with a decimal point or comma, in either width, after Excel's `'`."""
    text = unicodedata.normalize("NFKC", cell).strip().removeprefix("'").replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return None
    return float(text.rstrip("%").replace(",", ".")) / (100 if text.endswith("%") else 1)


def binary(cell: str) -> int | None:
    if len(cell) > 40:
        return None
    if (value := number(cell)) is not None:
        return int(value) if value in (0, 1) else None
    return _SIGNS.get(cell.strip(), _WORDS.get(fold(cell)))


def is_label(cell: str) -> bool:
    return len(cell) <= 40 and (number(cell) is not None or binary(cell) is not None)


def _label_type(counts: Counter[str], heading: str, reading: Reading) -> str:
    """Binary unless the other labels are common enough to be meant, so that a typo is reported as one."""
    others = Counter({label: count for label, count in counts.items() if binary(label) is None})
    numbers = [value for label in others if (value := number(label)) is not None]
    if not others:
        return "binary"
    if not numbers:
        return "class" if 2 * others.total() > counts.total() else "binary"
    if 100 * others.total() < counts.total():
        return "binary"
    if any(value % 1 for value in numbers) or any("." in label for label in others) or fold(heading) in GRADED_HEADINGS:
        return "graded"
    if set(numbers) == {-1} or (others.total() == 1 and (counts.total() > 3 or numbers != [2])):
        return "binary"
    message = "pairs whose whole-number labels are read as classes (--label-type graded reads them as scores)"
    reading.note("label_type", message, count=counts.total())
    return "class"


def _class_name(label: str) -> str:
    value = number(label)
    return str(int(value)) if value is not None and value % 1 == 0 else label


def pair_labels(cells: Sequence[tuple[int, str]], heading: str, reading: Reading) -> list[int | float | str | None]:
    """One label for each `(line, cell)`, all of one type. NLI corpora write "-" for none; beside "+" it is a class."""
    counts = Counter(cell for _, cell in cells)
    if "+" not in counts:
        del counts["-"]
    kind = reading.options.label_type or _label_type(counts, heading, reading)
    meanings: dict[str, int | float | str | None]
    if kind == "class":
        usual: dict[str, str] = {}
        meanings = {cell: usual.setdefault(cell.casefold(), _class_name(cell)) for cell, _ in counts.most_common()}
    elif kind == "graded":
        meanings = {cell: number(cell) for cell in counts}
    elif {number(cell) for cell in counts} == {-1, 1}:
        meanings = {cell: int(number(cell) == 1) for cell in counts}
    else:
        meanings = {cell: binary(cell) for cell in counts}
    for line, cell in cells:
        if cell not in counts:
            reading.note("no_label", "pairs labelled -, which means no agreed label, left out", line)
        elif meanings[cell] is None:
            wanted = "a number" if kind == "graded" else "0 or 1 (or yes/no, true/false, 是/否)"
            hint = "--label-type" + (", or --header if it is a heading" if line == cells[0][0] and not heading else "")
            raise reading.error(f"unknown label {shown(cell)}: expected {wanted}; fix the line, or give {hint}", line)
    return [meanings.get(cell) for _, cell in cells]
