"""Which row of a table of pairs is the header, and what its headings name."""

import re
from collections.abc import Sequence

from hf_lattice.corpora.readers.pair_labels import GRADED_HEADINGS, binary, is_label, number
from hf_lattice.corpora.readers.reading import MAX_TITLE_LINES, Reading, Row, filled_width, fold

_STEM = "(?:text|sentence|sent|seq|question|query|string|title|s|q|t|句子|文本|问题|问句|语句|句|问)?"
_FIRST = re.compile(f"{_STEM}(?:a|1|一|甲|left)|first(?:sentence)?|premise|source|anchor|第一句|前提|原句|标准问题?")
_SECOND = re.compile(
    f"{_STEM}(?:b|2|二|乙|right)|second(?:sentence)?|hypothesis|target|textpair|candidate|第二句|假设|相似问题?"
)
_LONE_TEXT = {"text", "sentence", "query", "question", "文本", "句子", "问题"}
# A heading of any text column, such as 用户问题 or standard_query. A text like 还款问题 is none.
_TEXT_HEADING = re.compile(
    "(?:用户|客户|标准|相似|原始?|源|候选|扩展|输入|目标|待?匹配|参考|改写|测试|常见|user|customer|standard|std|similar"
    "|original|source|target|candidate|input|reference|test|faq)?(?:的?(?:问[题句法]?|提问|文本|句子?|语句|标题)"
    "|question|query|text|sentence|title)s?[12ab一二]?"
)
_QUESTION = re.compile("q|.{0,8}(?:question|query).?|.{0,4}问.{0,2}")
_ANSWER = re.compile("a|(?:标准|参考|客服)?(?:答案?|回答|回复|答复)(?:内容)?|answers?|reply|response")
_LABEL = re.compile(
    "labels?|gold(?:label)?|class|(?:is)?(?:duplicate|match|similar)|quality|y|标签|标注|类别|结果|是否(?:相似|匹配|相同|一致|同义)"
)
ID_HEADING = re.compile(r"(?:pair|row|guid|uu|q|s)?id[12ab]?|idx|index|no|guid|unnamed0|序号|编号|行号")


def named_columns(header: Sequence[str]) -> tuple[list[int], list[int], list[int]]:
    """The columns whose headings name the first text, the second, and the label."""
    names = [fold(cell) for cell in header]
    words = [(i, name) for i, name in enumerate(names) if not name.isdigit()]
    second = [i for i, name in words if _SECOND.fullmatch(name)]
    first = [i for i, name in words if _FIRST.fullmatch(name)]
    first = first or [i for i, name in words if name in _LONE_TEXT]
    labels = [i for i, name in words if _LABEL.fullmatch(name)] or [i for i, name in words if name in GRADED_HEADINGS]
    return first, second, [i for i in labels if names[i] == "label"] or labels


def names_pairs(keys: Sequence[str]) -> bool:
    first, second, _ = named_columns(keys)
    return bool(first and second)


def _is_header(cells: list[str], below: Sequence[Row], reading: Reading) -> bool:
    first, second, labels = named_columns(cells)
    asked = {fold(name) for name in reading.options.columns or () if not str(name).isdecimal()}
    if asked and asked <= set(map(fold, cells)):
        return True
    if cells == [str(index) for index in range(len(cells))] or cells == ["", *map(str, range(len(cells) - 1))]:
        return len(cells) > 2 or len(below) > 0  # pandas' headings for unnamed columns
    if any(number(cell) is not None for cell in cells):
        return False
    # "match" or "similar" is a heading above numbers, and otherwise a label.
    numbered = {i for _, row in below[:1] for i, cell in enumerate(row) if number(cell) is not None}
    labels = [i for i in labels if binary(cells[i]) is None or i in numbered]
    headings = sum(bool(_TEXT_HEADING.fullmatch(name) or _ANSWER.fullmatch(name)) for name in map(fold, cells))
    return bool((first and second) or labels or headings > 1 or names_faq(cells))


def names_faq(header: Sequence[str]) -> bool:
    names = [fold(cell) for cell in header]
    return any(map(_QUESTION.fullmatch, names)) and any(map(_ANSWER.fullmatch, names))


def header_row(sample: Sequence[Row], reading: Reading) -> int | None:
    if reading.options.header is False:
        return None
    widths = [filled_width(cells) for _, cells in sample]
    usual = max(set(widths), key=lambda width: (widths.count(width), width))
    for index, (_, cells) in enumerate(sample[: MAX_TITLE_LINES + 1]):
        filled = sum(bool(cell.strip()) for cell in cells)
        if filled > 1 and _is_header(cells, sample[index + 1 :], reading):
            return index
        if filled > 1 and widths[index] >= usual:
            if reading.options.header:
                return index
            if any(map(is_label, cells)):
                break
    return None
