"""Exact rules for two texts that cannot mean the same: another number or code, a lone negation, swapped roles.

Each rule keeps silent where it could be wrong, and leaves the pair to the model.
"""

import re
from typing import NamedTuple

_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_ROMAN = {0x2170 + index: f"{index + 1}" for index in range(12)}
_UNITS = (
    "小时|分钟|公斤|公里|千克|毫升|美元|号线|星期|[年月日号天周点秒岁元块折期型级代楼层度人张次件位台斤克米寸季集章版栋%]"
    "|(?:[kmgt]b|k?g|[kcm]?m|m?l|w|v)(?![a-z])"
)
_SAME_UNITS = {"块": "元", "日": "号", "楼": "层", "星期": "周", "gb": "g", "mb": "m", "kg": "公斤", "km": "公里"}
_NUMBER = re.compile(
    r"(?P<weekday>周|星期|礼拜)(?P<day>[一二三四五六日天1-7])"
    r"|(?P<relative>大?[今明昨前后]天|[今明去前后]年)"
    r"|(?<![a-z])(?P<name>[a-z]+)(?P<signs>\+\+|#)"
    r"|(?:(?<![a-z])(?P<prefix>[a-z]+)[ -]?|(?P<minus>零下|(?<![0-9a-z年月日号点])[-负]))?"
    r"(?P<value>\d+(?:,\d{3})*(?:\.\d+)*[十百千万亿]*|[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]*)"
    rf" ?个?(?P<unit>{_UNITS})?"
)
_NEGATIONS = {("", "不"), ("", "没"), ("", "没有"), ("", "未"), ("有", "没"), ("有", "无"), ("已", "未")}
_SWAP = re.compile(r"(.+)(.*[到至转换兑给比飞去寄].*)(.+)\n\3\2\1")
_BOTH_WAYS = re.compile("多远|距离|公里|对比|相比|比较|区别|互|换算|[和与跟或]")
_FOR_SALE = re.compile("哪|有.*卖|外卖|[开单售]卖|卖.*(多少钱|[吗么])|卖[完光]|买不?到")  # A buyer says 卖 too.
_FILLER = re.compile(r"[\W_]+|[了啊呀呢啦吧]")
_LONGEST_SWAP = 30


class Value(NamedTuple):
    unit: str
    number: str
    prefix: str = ""
    certain: bool = True  # 一 is often no number, and many words hold a numeral.

    def agrees(self, other: "Value") -> bool:
        """A unit may be left out, and the letters of a code cut short, as in win7 for windows7."""
        units = self.unit == other.unit or "" in (self.unit, other.unit)
        prefixes = self.prefix.startswith(other.prefix) or other.prefix.startswith(self.prefix)
        return self.number == other.number and units and (prefixes or max(len(self.prefix), len(other.prefix)) > 3)


def values(folded: str) -> set[Value]:
    """The numbers, codes and days of a text that is in simplified script, lower case and narrow."""
    found = set()
    for match in _NUMBER.finditer(folded.translate(_ROMAN)):
        if match["weekday"]:
            found.add(Value("weekday", _arabic(match["day"].replace("日", "7").replace("天", "7"))))
        elif match["relative"]:
            found.add(Value("relative" + match["relative"][-1], match["relative"]))
        elif match["name"]:
            found.add(Value("signs", match["signs"], match["name"]))
        else:
            written, unit = match["value"], _SAME_UNITS.get(match["unit"], match["unit"] or "")
            number = ("-" if match["minus"] else "") + _arabic(written)
            if unit == "点" and number.isdecimal() and len(number) < 3:
                number = str(int(number) % 12)
            is_idiom = written == "一" and match["unit"] in ("点", "块", "次", "度", "天", "张", "件", "台", "位")
            certain = written[0].isdecimal() or (bool(unit) and not is_idiom)
            found.add(Value(unit, number, match["prefix"] or "", certain))
    return found


def _arabic(written: str) -> str:
    """二十五 and 25.0 are both 25, 1.5万 and 一万五 are 15000, and 二〇二四 is 2024."""
    head = written.rstrip("".join(_POWERS)).replace(",", "")
    if written[0].isdecimal():
        if len(head) > 12 or head.count(".") > 1:
            return head
        number = float(head)
        for character in written[len(written.rstrip("".join(_POWERS))) :]:
            number *= _POWERS[character]
        return f"{number:.6f}".rstrip("0").rstrip(".")
    if not _POWERS.keys() & written:
        return "".join(str(_DIGITS[digit]) for digit in written)
    total = digit = 0
    for character in written:
        if character in _DIGITS:
            digit = _DIGITS[character]
        else:
            power = _POWERS[character]
            lower = total % power if power >= 10**4 else 0
            total, digit = total - lower + (lower + digit or 1) * power, 0
    return str(total + digit * (_POWERS.get(written[-2], 10) // 10 if len(written) > 1 else 1))


def canonical_order(a: str, b: str) -> tuple[str, str]:
    """The order in which a symmetric model reads a pair."""
    return (b, a) if (len(b), b) < (len(a), a) else (a, b)


def conflict(a: str, b: str) -> bool:
    """Of two texts that are folded as for `values`."""
    a_words, b_words = _FILLER.sub("", a), _FILLER.sub("", b)
    return _other_values(values(a), values(b)) or _turned_round(a_words, b_words) or _buys_and_sells(a, b)


def _buys_and_sells(a: str, b: str) -> bool:
    """买 and 卖 look and sound alike, so a model takes one for a typo of the other."""
    sides = {("买" in text, "卖" in text) for text in (a, b)}
    return sides == {(True, False), (False, True)} and not _FOR_SALE.search(f"{a}\n{b}")


def _other_values(a: set[Value], b: set[Value]) -> bool:
    """Whether each has a value that the other lacks, in one unit. So a detail that only one gives is no conflict."""
    lacking = [
        {value.unit for value in first - second if value.certain and not any(map(value.agrees, second))}
        for first, second in ((a, b), (b, a))
    ]
    return bool(lacking[0] & lacking[1])


def _turned_round(a: str, b: str) -> bool:
    """Whether they differ only by one negation, or only in which side of a directed word two things stand."""
    if abs(len(a) - len(b)) > 2:
        return False
    start = _common_start(a, b)
    end = _common_start(a[start:][::-1], b[start:][::-1])
    first, second = a[start : len(a) - end], b[start : len(b) - end]
    if (first, second) in _NEGATIONS or (second, first) in _NEGATIONS:
        # 能退吗 and 不能退吗 ask the same, and so do 能退 and 能退不.
        return end > 0 and not a.endswith(("吗", "么", "嘛"))
    if len(first) > _LONGEST_SWAP or sorted(first) != sorted(second) or _BOTH_WAYS.search(a):
        return False
    return _SWAP.fullmatch(f"{first}\n{second}") is not None


def _common_start(a: str, b: str) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
