"""Spans that are to be hidden: which of the model's count, where else they are mentioned, and their unions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hf_lattice.models.infer_spans import score_at
from hf_lattice.models.text_pattern_sets import HAN

INVISIBLE = "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0f\u20e3"
SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范"
    "金石廖贾夏韦付方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤常温康施文牛樊葛邢安齐易乔伍庞颜倪庄"
    "聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮柯纪梅童凌毕单季裴霍涂成苗谷盛曲翁冉骆蓝路游辛靳管柴蒙鲍华喻祁蒲房滕屈饶"
    "解牟艾尤时穆卓古吉简车项连麦褚窦戚岑景费洪赖萧傅欧司诸慕阎卜晏席卫柏宗瞿桂佟臧闵苟邬卞姬仇栾隋刁沙荣巫寇桑郎甄丛仲虞敖"
    "巩佘池查麻苑迟邝官封谈匡鞠惠荆冀郁胥班储栗燕楚鄢谌奚皮粟冼蔺楼盘满闻厉伊仝区郜海阚花权帅屠豆朴盖练廉禹井祖漆巴丰支卿狄"
)
SURNAME = f"(?:欧阳|司马|上官|诸葛|司徒|皇甫|夏侯|令狐|慕容|东方|尉迟|公孙|[{SURNAMES}])"
_NAME = re.compile(rf"{SURNAME}(?P<given>{HAN}{{1,2}})")
_TITLED = re.compile(rf"({SURNAME})(?:[总董工哥姐叔姨太]|医生|先生|女士|小姐|老师|师傅|经理|主任|律师|阿姨)")
_BLANK = re.compile(rf"[\s{INVISIBLE}]")
_INSIDE_A_RUN = re.compile("(?<=[a-z])[a-z]|(?<=[0-9])[0-9]")
NAME_BIAS, _RIVAL_BIAS, _SURE = 1.5, -1.0, 0.8
BY_SHAPE = 0.5  # As a score, it decides only the label of a union.


class Finding(NamedTuple):
    start: int
    end: int
    label: str
    score: float = 1.0


def unions(findings: Iterable[Finding]) -> list[Finding]:
    """In order and apart. Each has the label of the finding that accounts for most of it."""
    groups: list[tuple[int, int, list[Finding]]] = []
    for span in sorted(findings, key=lambda span: span.start):
        start, end, members = groups.pop() if groups and span.start < groups[-1][1] else (span.start, span.end, [])
        members.append(span)
        groups.append((start, max(end, span.end), members))
    best = (max(members, key=lambda span: span.score * (span.end - span.start)) for *_, members in groups)
    return [Finding(start, end, span.label) for (start, end, _), span in zip(groups, best, strict=True)]


def likely(text: str, candidates: Sequence[Finding], bias: float) -> list[Finding]:
    """What has the form of a name needs a lower score than the rest, and a variant of a sure span a higher one."""
    sure = {at for span in candidates if span.score >= _SURE for at in range(span.start, span.end)}

    def added_bias(span: Finding) -> float:
        if span.score < _SURE and not sure.isdisjoint(range(span.start, span.end)):
            return _RIVAL_BIAS
        if span.end - span.start == 1 and text[span.start] not in SURNAMES:
            return _RIVAL_BIAS
        return NAME_BIAS if span.label == "PER" and _NAME.fullmatch(text, span.start, span.end) else 0

    return [span for span in candidates if span.score >= score_at(bias + added_bias(span))]


def trimmed(text: str, findings: Iterable[Finding], matches: Iterable[Finding]) -> list[Finding]:
    """Without titles, signs at their ends, or ends that run into a match: a name and the number after it stay two."""
    taken, kept = {at for match in matches for at in range(match.start, match.end)}, []
    for span in findings:
        if span.label == "PER" and (titled := _TITLED.fullmatch(text, span.start, span.end)):
            span = span._replace(end=titled.end(1))
        belongs = str.isalpha if span.label == "PER" else str.isalnum
        if free := [at for at in range(span.start, span.end) if at not in taken and belongs(text[at])]:
            kept.append(Finding(free[0], free[-1] + 1, span.label, span.score))
    return kept


def picked(text: str, positions: Iterable[int]) -> str:
    return "".join([text[at] for at in positions])


def across_gaps(findings: Iterable[Finding], positions: Sequence[int]) -> list[Finding]:
    """Of the findings in the characters at these positions, those that hold a gap, with their places in the text."""
    placed = ((span, span._replace(start=positions[span.start], end=positions[span.end - 1] + 1)) for span in findings)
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
    for start, end, label, score in sorted(findings, key=lambda span: span.score):
        if end - start > 1:
            values[text[start:end]] = label
        elif re.match(HAN, text[end : end + 1]):
            titled[text[start : end + 1]] = label
        if label == "PER" and score >= 0.5 and (name := _NAME.fullmatch(text, start, end)) and name["given"][1:]:
            values[name["given"]] = label
    return Values(values, 0)(text) + [span._replace(end=span.start + 1) for span in Values(titled, 0)(text)]
