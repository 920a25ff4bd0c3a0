"""What masking finds by its shape, beside the model and the built-in patterns. It reads narrow, lower-case text."""

import re
from collections.abc import Iterable, Iterator

from hf_lattice.models.text_pattern_sets import COUNTED, HAN
from hf_lattice.runtime.mask_findings import BY_SHAPE, INVISIBLE, SURNAME, SURNAMES, Finding, unions

NUMBER = "NUMBER"

_ROLE = r"(?:name|姓 *名|名字|签[字名章]|[署户]名|人|[户业]主|患者|乘客|考生|[审复]核|审批|经办|制表)"
_NO_NAME = rf"(?!同上|本人|不详|未知|暂无|[必选待]填|{HAN}{{0,9}}(?:公司|银行|部|中心|先生|女士|小姐))"
_FIELD = re.compile(
    rf"{_ROLE}\)?: *{_NO_NAME}"
    rf"(?P<PER>{HAN}(?: {{1,3}}{HAN}){{1,2}}(?!{HAN})|{SURNAME} {{0,3}}{HAN}{{1,2}}(?!{HAN}))(?! *:)"
)
_NAME_FIELD = re.compile(rf"(?:姓 *名|收[件货]人): *{_NO_NAME}(?P<PER>{HAN}{{2,3}})(?!{HAN}| *:)")
_ADDRESS_FIELD = re.compile(
    rf"(?:[地住] *址|住所地?|所在地区): *(?P<ADDRESS>(?:\d{{3,6}} ?)?{HAN}(?:(?!电话|手机|收[件货])[\w·#()-]){{1,60}}"
    r"(?:[市区县镇乡村路街道巷弄栋幢座楼层室组]|(?<=[\d一二三四五六七八九十])号|单元)(?:[a-z]?\d{1,4}(?![\d-]))?)"
)
_DOOR = r"(?:[a-z]?[\d一二三四五六七八九十]{1,5}[a-z]?|[a-z])(?:-\d{1,4}){0,3} ?(?:号[楼院]?|[栋幢座弄巷层楼室组]|单元)"
_DOORS = re.compile(
    rf"(?P<ADDRESS>(?<![a-z\d-])(?:(?:{_DOOR}(?: ?{_DOOR}){{1,5}}|\d{{1,3}}(?:[栋幢]|号楼|单元)(?= ?\d{{3}}))"
    r"(?: ?\d{3,4}(?![\d.年])室?)?|\d\d?-[1-9]-[1-3]?\d0[1-9](?![\d-])))",
    re.ASCII,
)
_AFTER_A_PLACE = re.compile(
    rf"(?<=[路街道巷同段村屯苑园区厦寓城里]) ?{_DOOR}(?!线)(?:{HAN}{{0,8}}? ?{_DOOR}){{0,6}}"
    r"(?: ?\d{1,4}(?:-\d{1,4}){1,2}(?![\d-])| ?\d{3,4}(?![\d.年元-])室?)?"
)
_VILLAGE = re.compile(".+[市县区旗].+[镇乡道].+[村屯]")

_SOLID = re.compile(r"[\d〇零幺一二三四五六七八九壹贰叁肆伍陆柒捌玖]{7,}x?|[⓪①-⑨]{7,}")
_GROUPED = re.compile(  # Neither from the end of a date or a time, nor into the start of one.
    r"\d(?<!\d\d)(?<!\d[-/.:]\d)(?:\d{0,7}(?:[- ]{1,2}\d{3,}(?![\d年]|[-/.]\d\d?[-/.]))+|(?: \d){7,}|\d(?: \d\d){3,})x?"
)
_LETTERS = re.compile(r"(?<![a-z0-9])(?!(?:qq|[vw]x|tel|no|id)\Z)[a-z][a-z0-9_]*\Z")
_LAST_DIGITS = re.compile(r"(?:尾号|[后末][四六46]位)[是为:( ]{0,2}(?P<NUMBER>\d{3,5}[\dx])(?!\d)")
_YEAR, _MONTH_AND_DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_DATES = re.compile(rf"(?:(?:{_YEAR}(?:{_MONTH_AND_DAY}(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?)?)(?:[- ]+|$))+")
_ROUND = re.compile(r"[1-9]\d{0,3}0{4,5}|(?:\d{1,4}00[- ]+)+\d{1,5}00")
_EXPLAINED_BEFORE = re.compile(
    r"(?:(?:[¥$€£]|rmb|cny|usd|人民币|[金余总限]额|[合共总]计|[总单售报]价|价[格款]|资本|收入|人口|面积"
    r"|业绩|[销产]量|利润|预算|[保售业]额|[货借贷付存]款|工资|[租奖本押定]金)[^\da-z，。\n话机账卡号系人]{0,4}"
    r"|(?:[订运工]单|单号|快递|流水号|发票|(?:合同|协议|项目|产品|商品|设备)(?:编[号码]|号)|[型货批案]号|序列号|信用代码|税号|isbn"
    r"|顺丰|[圆中申]通|韵达|[取提][件货]码|验证码|条形?码|批次|gb(?:/t)?|iso)"
    r"[^\da-z，。\n话机账系员哥]{0,4}(?:[a-z\d][a-z\d-]{0,15})?|(?<![\d.])(?:\d{3,}|0)\.)\Z"
)
_EXPLAINED_AFTER = re.compile(r"\.\d\d?(?![\d.])| ?(?:[美欧日港]?元|平方|股(?!东))")
_QUANTITY = re.compile(rf" ?{COUNTED}")

# White space that may lie inside a name or an address: a line break, or padding after a surname or a place.
_GAP = re.compile(
    rf"\s(?<!:. .\s)(?:(?<=[{SURNAMES}省市区县镇道乡村路街园苑期厦]\s)"
    rf"|(?<=[{SURNAMES}]{HAN}\s)|(?<=[{HAN[1:-1]}·\d][\r\n]))"
    rf"\s{{0,8}}+(?={HAN}|(?<=[\r\n])\d+[号栋幢室楼单])(?!{HAN}{{2,6}}:)"
)
_AROUND_A_GAP = 12
_INSIDE_A_NUMBER = re.compile(
    rf"[{INVISIBLE}]+|[\r\n](?:(?<=\d.)|(?<=\d[- ].))\s{{0,8}}+(?=\d)(?!\d\d?[.、)])", re.DOTALL
)


def from_places(text: str, places: Iterable[Finding]) -> Iterator[Finding]:
    """Addresses that the model took for a row of places: it ends with a village, or a house number follows."""
    reaching = (place._replace(end=place.end + 1 + text.startswith(" ", place.end)) for place in places)
    for start, end, *_ in unions(reaching):
        row = text[start : end - 1].rstrip()
        if number := _AFTER_A_PLACE.match(text, start + len(row)):
            yield Finding(start, number.end(), "ADDRESS", BY_SHAPE)
        elif village := _VILLAGE.match(row):
            yield Finding(start, start + village.end(), "ADDRESS", BY_SHAPE)


def shapes(text: str) -> Iterator[Finding]:
    """Names and addresses in the fields of a form, the numbers of a building and a door, and long numbers."""
    for expression in (_FIELD, _NAME_FIELD, _ADDRESS_FIELD, _DOORS, _LAST_DIGITS):
        (label,) = expression.groupindex
        yield from (Finding(*match.span(label), label, BY_SHAPE) for match in expression.finditer(text))
    for match in filter(_is_unexplained, [*_SOLID.finditer(text), *_GROUPED.finditer(text)]):
        letters = _LETTERS.search(text, max(0, match.start() - 16), match.start())
        yield Finding((letters or match).start(), match.end(), NUMBER, BY_SHAPE / 2)


def _is_unexplained(number: re.Match[str]) -> bool:
    """Seven digits in a row, or eight in groups, that are no date or amount, nor follow a word like 订单号."""
    text, (start, end), digits = number.string, number.span(), len(re.sub("[- ]", "", number[0]))
    return not (
        digits < (7 if digits == end - start else 8)
        or _DATES.fullmatch(number[0])
        or _ROUND.fullmatch(number[0])
        or _EXPLAINED_AFTER.match(text, end)
        or (digits < 10 and _QUANTITY.match(text, end))
        or _EXPLAINED_BEFORE.search(text, max(0, start - 28), start)
    )


def around_gaps(text: str) -> list[list[int]]:
    """The positions of each passage that is worth reading again without its white space."""
    passages: list[range] = []
    gaps: set[int] = set()
    for gap in _GAP.finditer(text):
        gaps.update(range(*gap.span()))
        start, end = max(0, gap.start() - _AROUND_A_GAP), min(len(text), gap.end() + _AROUND_A_GAP)
        passages.append(range(passages.pop().start if passages and start < passages[-1].stop else start, end))
    return [[at for at in passage if text[at] != " " and at not in gaps] for passage in passages]


def without_breaks_in_numbers(text: str) -> list[int]:
    """The positions but for invisible characters and line breaks between digits, or none if there are no such."""
    breaks = {at for gap in _INSIDE_A_NUMBER.finditer(text) for at in range(*gap.span())}
    return [at for at in range(len(text)) if at not in breaks] if breaks else []
