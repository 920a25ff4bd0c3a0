"""Rules that label dates, times, amounts and job titles in open text, and say where they cannot tell."""

import re
from collections.abc import Iterator
from functools import cache

from reproduce.everyday.word_lists import written_lists

Span = tuple[int, int, str]

_DIGIT = "0-9０-９〇○零一二三四五六七八九十两"
_SMALL = "(?:[0-3]?[0-9]|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
_YEAR = (
    "(?:(?:公元前?|西元前?|民国) ?[0-9一二三四五六七八九十百〇零]{1,4} ?年|(?:1[0-9]|20)[0-9]{2} ?年"
    "|[一二][〇○零九八][〇○零一二三四五六七八九]{2}年|[今去明前同次翌]年|1[01][0-9]年(?=[0-9]+月))"
)
_DAY = f"{_SMALL} ?[日号]"
_MONTH = f"(?:(?:农历)?(?:{_SMALL} ?|[正腊])月份?|[上下本这]个?月|[次同当]月)"
_IN_MONTH = f"(?: ?{_DAY}|初[一二三四五六七八九十]|[上中下]旬|[底初末])"
_IN_YEAR = "(?:[上下]半年|第?[一二三四1-4]季度|前三季度|年[底初末])"
_DATE = (
    f"{_YEAR}(?: ?{_MONTH}{_IN_MONTH}?|{_IN_YEAR}|代(?![表替理言])[初末]?期?|[春夏秋冬][天季]|[底初末度])?"
    f"|{_MONTH}{_IN_MONTH}?|{_IN_YEAR}|月[底初末]|(?:19|20)[0-9]{{2}}[-/.][01]?[0-9][-/.][0-3]?[0-9]"
    f"|(?:公元前?)?(?:{_SMALL}|上个?|本)世纪(?:[0-9二三四五六七八九十]{{2}}年代)?(?:[初末]期?|中[期叶])?"
    "|[0-9二三四五六七八九十]{2}年代[初末]?期?|(?<![0-9])[0-3]?[0-9]日"
    "|(?:[上下本这]个?)?(?:周|星期|礼拜)[一二三四五六日天末](?![次个些起])|[上下本这]个?(?:周|星期|礼拜)"
    "|大?[前后]天|[今明昨][天日]|当[天日]|[次翌]日|第二天|(?:[0-9]+|[两三四五六七八九十半一]+)(?:天|个月|年)[前后]"
    "|春节|除夕|元旦|(?:元宵|清明|端午|中秋|国庆|圣诞|情人|母亲|重阳)节"
)
_DAYPART = "(?:[上下中]午|[早晚]上|凌晨|傍晚|[早清]晨|深夜|晚间|[今昨明当]晚|[今明]早)"
_MINUTES = f"(?:[{_DIGIT}]{{1,3}} ?分|半|整|钟|[一三]刻|[二三四五]十五?)"
_TIME = (
    f"{_DAYPART} ?(?:{_SMALL}|两) ?[点时]{_MINUTES}?|(?:{_DAYPART} ?)?(?<![0-9:])[0-2]?[0-9][:：][0-5][0-9](?![0-9])"
    f"|(?:{_SMALL}|两)[点时]{_MINUTES}|{_DAYPART}(?![好茶])"
)
_CURRENCY = (
    "(?:[美欧日港韩澳加]元|元(?![素件化首旦宵年])(?:人民币|新?台币)?|块钱|英镑|美金|港币|人民币|新?台币|法郎|卢布)"
)
_AMOUNT = f"[{_DIGIT}](?:[{_DIGIT}百千万亿,.点多余]| (?=[万亿]))*"
_MONEY = f"(?:人民币|新?台币|港币)?{_AMOUNT} ?{_CURRENCY}|[$¥￥£€][0-9][0-9,.]*[0-9万亿]"
_POSTS = (
    "总统 总理 首相 主席 总书记 国务卿 议长 议员 立委 立法委员 委员长 秘书长 理事长 董事长 市长 县长"
    " 省长 州长 区长 镇长 乡长 村长 里长 部长 次长 局长 处长 厅长 司长 科长 署长 院长"
    " 校长 所长 馆长 社长 会长 厂长 团长 队长 行长 外长 检察长 参谋长 总督 大使 参议员 众议员"
    " 发言人 总监 经理 主任 主任委员 主委 书记 总编辑 主编 教授 主教练 总教练 司令 司令员 总司令 总干事"
)
_OCCUPATIONS = (
    "演员 歌手 作家 画家 诗人 主持人 医师 法官 检察官 老师 委员 代表 董事 顾问 国王 皇帝 将军 大臣 主教 院士 总管"
)
_QUALIFIERS = "(?:常务|执行|代理|名誉|荣誉|首席|高级|政务|外交|国防|财政|党委|市委|省委|县委|国家(?=副?主席))?副?"

_NUMBERS = re.compile(f"(?<![{_DIGIT}第])(?:(?P<MONEY>{_MONEY})|(?P<DATE>{_DATE}))|(?P<TIME>{_TIME})")
_UNSURE = re.compile(
    f"[{_DIGIT}百千万]+[点时块]|[{_DIGIT}百千.]+[多余]?[万亿](?![{_DIGIT}]*[人名个辆台吨平公次件户余多])"
    "|(?:1[0-9]|20)[0-9]{2}|当年|[春夏秋冬][天季]|[0-9]{2,3}年|..[元二三四五六七八九十]+年(?=[（(])"
)
_LIKE_A_TITLE = re.compile("[一-鿿]{1,3}[长员师官使事理任记席裁监手家帝王]$")


@cache
def _titles() -> re.Pattern[str]:
    def either(words: list[str]) -> str:
        return "|".join(sorted(set(words), key=lambda word: (-len(word), word)))

    lists = written_lists()
    posts = either([*_POSTS.split(), *(word for word in lists["executives"] if len(word) > 2), "总裁"])
    jobs = either([*_OCCUPATIONS.split(), *lists["jobs"], *lists["posts"]])
    return re.compile(f"(?P<post>{_QUALIFIERS}(?:{posts}))(?![府制会处馆室部局期大选])|{jobs}|{posts}")


def rule_labels(text: str, people: list[tuple[int, int]]) -> Iterator[tuple[Span, bool]]:
    """Spans of a text in simplified script, each with whether it is sure. An occupation is sure only beside a name."""
    for found in _NUMBERS.finditer(text):
        yield (*found.span(), str(found.lastgroup)), True
    starts, ends = {start for start, _ in people}, {end for _, end in people}
    for found in _titles().finditer(text):
        beside = (found.end() in starts or found.start() in ends) and found[0] not in ("代表", "老师")
        yield (*found.span(), "TITLE"), bool(found["post"]) or beside
    for start in starts:
        if before := _LIKE_A_TITLE.search(text, max(0, start - 4), start):
            yield (*before.span(), "TITLE"), False
    for found in _UNSURE.finditer(text):
        yield (*found.span(), "DATE"), False
