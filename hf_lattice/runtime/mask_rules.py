"""What masking finds by its shape, beside the model and the built-in patterns. It reads narrow, lower-case text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hf_lattice.models.infer_spans import score_at
from hf_lattice.models.text_pattern_sets import COUNTED, HAN

NUMBER = "NUMBER"
_INVISIBLE = "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0f\u20e3"
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范"
    "金石廖贾夏韦付方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤常温康施文牛樊葛邢安齐易乔伍庞颜倪庄"
    "聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮柯纪梅童凌毕单季裴霍涂成苗谷盛曲翁冉骆蓝路游辛靳管柴蒙鲍华喻祁蒲房滕屈饶"
    "解牟艾尤时穆卓古吉简车项连麦褚窦戚岑景费洪赖萧傅欧司诸慕阎卜晏席卫柏宗瞿桂佟臧闵苟邬卞姬仇栾隋刁沙荣巫寇桑郎甄丛仲虞敖"
    "巩佘池查麻苑迟邝官封谈匡鞠惠荆冀郁胥班储栗燕楚鄢谌奚皮粟冼蔺楼盘满闻厉伊仝区郜海阚花权帅屠豆朴盖练廉禹井祖漆巴丰支卿狄"
)
_SURNAME = f"(?:欧阳|司马|上官|诸葛|司徒|皇甫|夏侯|令狐|慕容|东方|尉迟|公孙|[{_SURNAMES}])"
_NAME = re.compile(rf"{_SURNAME}(?P<given>{HAN}{{1,2}})")

_ROLE = r"(?:name|姓 *名|名字|签[字名章]|[署户]名|人|[户业]主|患者|乘客|考生|[审复]核|审批|经办|制表)"
_FIELD = re.compile(
    rf"{_ROLE}\)?: *(?!同上|本人|不详|未知|暂无|{HAN}*(?:公司|银行|部门|中心|先生|女士))"
    rf"(?P<PER>{HAN}(?: {{1,3}}{HAN}){{1,2}}(?!{HAN})|{_SURNAME} {{0,3}}{HAN}{{1,2}}(?!{HAN}))(?! *:)"
)
_DOOR = r"(?:[a-z]?[\d一二三四五六七八九十]{1,5}[a-z]?|[a-z])(?:-\d{1,4}){0,3} ?(?:号[楼院]?|[栋幢座弄巷层楼室组]|单元)"
_DOORS = re.compile(
    rf"(?P<ADDRESS>(?<![a-z\d-])(?:(?:{_DOOR}(?: ?{_DOOR}){{1,5}}|\d{{1,3}}(?:[栋幢]|号楼|单元)(?= ?\d{{3}}))"
    r"(?: ?\d{3,4}(?![\d.年])室?)?|\d\d?-[1-9]-[1-3]?\d0[1-9](?![\d-])))",
    re.ASCII,
)

_DIGITS = r"[\d〇零幺一二三四五六七八九壹贰叁肆伍陆柒捌玖①-⑨]"
_LONG = re.compile(
    rf"{_DIGITS}(?:{_DIGITS}{{6,}}|(?:{_DIGITS}{{0,5}}[- ]{{1,2}}(?={_DIGITS}{{3}})){{1,2}}{_DIGITS}{{3,}}"
    rf"|(?: \d){{7,}})(?:[- ]{{1,2}}\d{{3,}}(?![\d年]))*x?"
)
_LETTERS = re.compile(r"(?<![a-z0-9])(?!(?:qq|[vw]x|tel|no|id)\Z)[a-z][a-z0-9_]*\Z")
_LAST_DIGITS = re.compile(r"(?:尾号|[后末][四六46]位)[是为:( ]{0,2}(?P<NUMBER>\d{3,5}[\dx])(?!\d)")
_YEAR, _MONTH_AND_DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_DATES = re.compile(rf"(?:(?:{_YEAR}(?:{_MONTH_AND_DAY}(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?)?)(?:[- ]+|$))+")
_ROUND = re.compile(r"[1-9]\d{0,3}0{4,5}|(?:\d{1,4}0[- ]+)+\d{1,5}0")
_EXPLAINED_BEFORE = re.compile(
    r"(?:(?:[¥$€£]|rmb|cny|usd|人民币|[金余总限]额|[合共总]计|[总单售报]价|价格|资本|收入|人口|面积)[^\da-z，。\n]{0,4}"
    r"|(?:[订运工]单|单号|快递|流水号|发票|(?:合同|协议|项目|产品|商品|设备)(?:编[号码]|号)|[型货批案]号|序列号|信用代码|税号|isbn)"
    r"[^\da-z，。\n]{0,4}(?:[a-z\d][a-z\d-]{0,15})?|(?<![\d.])(?:\d{3,}|0)\.|\d[-/.]\d\d?[-/.]|\d:)\Z",
    re.I,
)
_EXPLAINED_AFTER = re.compile(r"\.\d\d?(?![\d.])|[-/.]\d\d?[-/.]\d| ?(?:[美欧日港]?元|平方|股|年|点|:\d\d(?!\d))")
_QUANTITY = re.compile(rf" ?{COUNTED}")

# White space that may lie inside a name or an address: a line break, or padding after a surname or a district.
_GAP = re.compile(
    rf"\s(?<!:. .\s)(?:(?<=[{_SURNAMES}省市区县镇道]\s)|(?<=[{_SURNAMES}]{HAN}\s)|(?<=[{HAN[1:-1]}·\d][\r\n]))"
    rf"\s{{0,8}}+(?={HAN}|(?<=[\r\n])\d+[号栋幢室楼单])(?!{HAN}{{2,6}}:)"
)
_AROUND_A_GAP = 12
_INSIDE_A_NUMBER = re.compile(rf"[{_INVISIBLE}]+|[\r\n](?<=\d.)\s{{0,8}}+(?=\d)(?!\d\d?[.、)])", re.DOTALL)


_BLANK = re.compile(rf"[\s{_INVISIBLE}]")
_INSIDE_A_RUN = re.compile("(?<=[a-z])[a-z]|(?<=[0-9])[0-9]")
_BY_SHAPE, _SURE = 0.5, 0.8
NAME_BIAS, _RIVAL_BIAS = 2.5, -1.5


class Finding(NamedTuple):
    start: int
    end: int
    label: str
    score: float = 1.0


def unions(findings: Iterable[Finding]) -> list[Finding]:
    """In order and apart. Each has the label of the finding that accounts for most of it."""
    groups: list[tuple[int, int, list[Finding]]] = []
    for own in sorted(findings, key=lambda own: own.start):
        start, end, members = groups.pop() if groups and own.start < groups[-1][1] else (own.start, own.end, [])
        members.append(own)
        groups.append((start, max(end, own.end), members))
    best = (max(members, key=lambda own: own.score * (own.end - own.start)) for *_, members in groups)
    return [Finding(start, end, own.label) for (start, end, _), own in zip(groups, best, strict=True)]


def likely(text: str, candidates: Sequence[Finding], bias: float) -> list[Finding]:
    """What has the form of a name needs a lower score than the rest, and a variant of a sure span a higher one."""
    sure = {at for own in candidates if own.score >= _SURE for at in range(own.start, own.end)}

    def added_bias(own: Finding) -> float:
        if own.score < _SURE and not sure.isdisjoint(range(own.start, own.end)):
            return _RIVAL_BIAS
        return NAME_BIAS if own.label == "PER" and _NAME.fullmatch(text, own.start, own.end) else 0

    return [own for own in candidates if own.score >= score_at(bias + added_bias(own))]


def trimmed(text: str, findings: Iterable[Finding], matches: Iterable[Finding]) -> list[Finding]:
    """Without signs at their ends, or ends that run into a match: a name and the number after it stay two."""
    taken, kept = {at for own in matches for at in range(own.start, own.end)}, []
    for own in findings:
        belongs = str.isalpha if own.label == "PER" else str.isalnum
        if free := [at for at in range(own.start, own.end) if at not in taken and belongs(text[at])]:
            kept.append(Finding(free[0], free[-1] + 1, own.label, own.score))
    return kept


def shapes(text: str) -> Iterator[Finding]:
    """Names in the fields of a form, the numbers of a building and a door, and long numbers."""
    for expression in (_FIELD, _DOORS, _LAST_DIGITS):
        yield from (
            Finding(*own.span(name), name, _BY_SHAPE) for own in expression.finditer(text) if (name := own.lastgroup)
        )
    for match in filter(_is_unexplained, _LONG.finditer(text)):
        letters = _LETTERS.search(text, max(0, match.start() - 16), match.start())
        yield Finding((letters or match).start(), match.end(), NUMBER, _BY_SHAPE / 2)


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


def picked(text: str, positions: Iterable[int]) -> str:
    return "".join([text[at] for at in positions])


def across_gaps(findings: Iterable[Finding], positions: Sequence[int]) -> list[Finding]:
    """Of the findings in the characters at these positions, those that hold a gap, with their places in the text."""
    placed = ((own, own._replace(start=positions[own.start], end=positions[own.end - 1] + 1)) for own in findings)
    return [new for old, new in placed if new.end - new.start > old.end - old.start]


class Values:
    """Called with a text, gives every mention of these values, whatever white space it holds: Li, but not in Lisa."""

    def __init__(self, labels: Mapping[str, str], score: float = 1.0) -> None:
        self.labels, self._score = {_BLANK.sub("", value): label for value, label in labels.items()}, score
        self._lengths: dict[str, set[int]] = {}
        for value in self.labels:
            self._lengths.setdefault(value[:1], set()).add(len(value))

    def __call__(self, text: str) -> list[Finding]:
        if not self.labels:
            return []
        solid, found, lengths = _BLANK.sub("", text), [], self._lengths
        blanks = {match.start() for match in _BLANK.finditer(text)} if len(solid) < len(text) else ()
        positions = [at for at in range(len(text)) if at not in blanks] if blanks else range(len(text))
        for at in [at for at, character in enumerate(solid) if character in lengths]:
            for length in lengths[solid[at]]:
                if at + length <= len(solid) and (label := self.labels.get(solid[at : at + length])):
                    start, end = positions[at], positions[at + length - 1] + 1
                    if not (_INSIDE_A_RUN.match(text, start) or _INSIDE_A_RUN.match(text, end)):
                        found.append(Finding(start, end, label, self._score))
        return found


def mentions(text: str, findings: Iterable[Finding]) -> list[Finding]:
    """Every mention of what was found, and of a given name alone. A bare surname counts with its title, as in 王总."""
    values, titled = {}, {}
    for start, end, label, _ in sorted(findings, key=lambda own: own.score):
        if end - start > 1:
            values[text[start:end]] = label
        elif re.match(HAN, text[end : end + 1]):
            titled[text[start : end + 1]] = label
        if label == "PER" and (name := _NAME.fullmatch(text, start, end)) and len(name["given"]) == 2:
            values[name["given"]] = label
    return Values(values, 0)(text) + [own._replace(end=own.start + 1) for own in Values(titled, 0)(text)]
