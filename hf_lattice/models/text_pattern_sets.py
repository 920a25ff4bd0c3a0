"""The built-in patterns. They ignore case, and see a text through `NARROW`.

Repeats are bounded, or cannot fail once begun, so the time is linear in the length of the text. A match in which the
group `entity` takes no part is no entity: it only keeps the rest of its pattern from looking there.
"""

_WIDE = "０１２３４５６７８９＠％．－／＋＄＿＊（）：＃～￥￡\u3000\xa0\u2002\u2003\u2009\u202f‐‑‒–—―−"
_TRADITIONAL = (
    "兩萬億貳參陸點時國臘農曆閏號週禮這個間裡當鐘過餘來幾數歐韓圓幣臺鎊盧銖塊錢體轉機電話傳熱線碼為聯繫"
    "證帳賬帐戶銀寶訊紅書車護掛學領滬遼魯蘇贛晉陝閩貴粵寧瓊雲鄉駕額費內遊節張項場歲層隻條種輛單"
)
_SIMPLIFIED = (
    "两万亿贰叁陆点时国腊农历闰号周礼这个间里当钟过余来几数欧韩圆币台镑卢铢块钱体转机电话传热线码为联系"
    "证账账账户银宝讯红书车护挂学领沪辽鲁苏赣晋陕闽贵粤宁琼云乡驾额费内游节张项场岁层只条种辆单"
)
NARROW = str.maketrans(_WIDE + _TRADITIONAL, "0123456789@%.-/+$_*():#~¥£      -------" + _SIMPLIFIED) | {
    code: code - 0xFEE0 for first in "Ａａ" for code in range(ord(first), ord(first) + 26)
}
"""Full-width letters, digits and signs as ASCII, and the traditional characters that patterns name as simplified."""

HAN = "[\u3400-\u9fff\U00020000-\U000323af]"
_DIGIT = "[〇○零一二三四五六七八九]"
_NUMERAL = "[〇零一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟]"
_ONE_TO_NINE = "[一二三四五六七八九]"
_POWER = "[十百千万亿拾佰仟]"
_FIGURE = "(?:一两|[两二]三|三[四五]|四五|五六|六七|七八|八九|好?几|[一二两三四五六七八九壹贰叁肆伍陆柒捌玖])"
_START = rf"(?<!\d)(?<!\d\.)(?<!{_NUMERAL})"
_ARABIC = r"(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,18})(?:\.\d{1,8})?"
# Two figures do not follow each other, so a name's last character is not taken for the first of 李四二百元.
_CHINESE = (
    rf"(?:{_FIGURE}|数?{_POWER}|零)(?:{_POWER}|(?<={_POWER})(?:[零多余来]|{_FIGURE})|(?<=零){_FIGURE}){{0,24}}"
    rf"(?:点{_DIGIT}{{1,8}}{_POWER}{{0,2}})?"
)
_MIXED = rf"(?<!\d)(?<!\d\.){_ARABIC}(?: ?[多余来几]?{_POWER}{{1,3}}(?:零?\d{{1,4}}{_POWER}{{0,2}}){{0,3}}|[kw]\b)?"
COUNTED = (
    "(?:(?!元[旦宵]|万[达圣]|台[上风北湾]|家[长里]|天[气黑亮]|人员|个别|次日)"
    r"(?:[%‰元块万亿千百个位名次件台项岁层条种辆份斤吨米倍篇笔例人家天]|小时|分钟|公[里斤]|[km]?[gm]\b))"
)
"""What shows that the number before it is a quantity."""

_MM, _DD = r"(?:1[0-2]|0?[1-9])", r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR = rf"(?:(?:公元前?|民国) ?(?:\d{{1,4}}|{_NUMERAL}{{1,5}})|[12]\d{{3}}|[一二]{_DIGIT}{{3}}) ?年"
_CHINESE_MONTH = rf"(?:[农阴]历)?闰?(?:十[一二]?|{_ONE_TO_NINE}|[正腊元冬])月"
_MONTH = rf"(?:(?:[农阴]历)?{_MM} ?月|{_CHINESE_MONTH})"
_TENS = rf"(?:三十一?|(?:二?十|廿){_ONE_TO_NINE}?|卅)"
_DAY = (
    rf"(?:(?:{_DD} ?|{_TENS}|{_ONE_TO_NINE})[日号]|初[一二三四五六七八九十](?![一二三四五六七八九]?日)"
    rf"|(?>{_DD}|{_TENS})(?![.:]?\d|[点时分多余几折]|月(?![亮饼])|年(?!夜)|周年| ?{COUNTED})"
    rf"|{_ONE_TO_NINE}(?=[^\u4e00-\u9fff]|[是那过前后的]|放假|开始|龙抬|端午|七夕|重阳|\Z))"
)

_PERIOD = "(?:凌晨|清晨|早晨|早上|上午|中午|下午|傍晚|晚上|[晚夜]间|夜里|[深半午]夜|[今昨明当][早晚]) ?"
_HH = r"(?:2[0-4]|[01]?\d)"
_HOUR = rf"(?:{_HH} ?|二十[一二三四]?|十{_ONE_TO_NINE}?|{_ONE_TO_NINE}|[零两])[点时]"
_SIXTY = rf"(?:[0-5]?\d ?|[二三四五]?十{_ONE_TO_NINE}?|[零〇]?{_ONE_TO_NINE}|两)"
_PAST = (
    rf"(?:半钟?|整(?![个体理])|多?钟|[过差]?[一三13]刻钟?| ?[过差零]?{_SIXTY}分(?: ?{_SIXTY}秒)?"
    rf"|(?>[0-5]\d|[二三四五]?十{_ONE_TO_NINE}?|[零〇][一二三四五六七八九1-9])(?!\d|{COUNTED}))"
)

_CURRENCY = "(?:[美欧日港韩澳加][元圆]|美金|(?:港|新?台|人民)币|英镑|卢[布比]|法郎|泰铢)"
_SMALL = r"[\d一二两三四五六七八九几壹贰叁肆伍陆柒捌玖]"
_LAST = rf"(?:{_SMALL}(?![\d十]|{COUNTED}|[点月号年起下定共直般样瓶碗杯盒本袋]|包(?!邮))|半(?!{COUNTED}))"
_CENTS = rf"(?:零?{_SMALL}[角毛](?:{_SMALL}分|{_LAST})?|零?{_SMALL}分(?!钟))"
_YUAN = rf"(?:[元圆](?![素旦宵]|[一二]次方){_CENTS}?(?:整(?![个体理]))?|块(?:钱|{_CENTS}钱?))"
_UNIT = rf"[多余来几]? ?(?:{_CURRENCY}|{_YUAN}{_CURRENCY}?)"
_PIECES = "[儿砖石地田糖肉板饼蛋面布表屏牌玻电硬芯金银木瓷豆巧月]"  # What 块 counts when it is not money.

_GAP = r"[-. ·_\t]{0,3}"
_ALONE = r"(?=[\d+(])(?<!\d)(?<!0\.)(?<![=\u4e00-\u9fff]\d\.)"  # Not decimals, but 1.138... is in a list.
_FIRST, _NO_MORE = r"(?<!(?<!\d)\d{4}[- ])", r"(?![- ]\d{3,4}(?![\d年]))"  # No further group, as of a card's number.
_NO_CARD = r"(?!(?<=\d[- ])\d{4}[- ]\d{4}[- ]|\d{4}(?: \d{4}){2} \d+(?![\d年月号室:])|\d{4}(?:-\d{4}){3})"
_COUNTRY = rf"(?:(?:\+ ?|00)?86|\((?:\+|00)?86\)){_GAP}"
_EXTENSION = (
    r"(?:(?:[-#x]| - | #|,(?=\d{4}(?![\w,.年-]))|[ ,，]?(?:转?分机号?码?|转接?|内线|ext\.?)[: ]{0,2})"
    r"\d{1,6}(?![.:]?\d|[- ]\d{4}|[元块万千])| ?\((?:转|分机号?|ext\.?)[: ]{0,2}\d{1,6}\))?"
)
_AREA = rf"(?:(?:{_COUNTRY})?(?:0\d{{2,3}}|\(0\d{{1,3}}\))|{_COUNTRY}(?:\(0\))?(?:[1-9]\d\d?|\([1-9]\d\d?\))){_GAP}"
_BIRTHDAY = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_HOST = r"(?:[a-z\d-]{1,63}\.){1,8}"
_PATH = r"(?:[\w.~:/?#@!$&*+;=%-]*[\w/=#~-])"
_MESSENGER = (
    r"(?:[微薇威]信|加[微薇v]|v[信我]|扣扣|企鹅|q号|支付宝"
    r"|(?<![a-z])(?<!单号)(?:[vw]x|v(?=:)|wechat|weixin|qq|line|telegram)(?![a-z]))"
)
_LOGIN = rf"(?:{_MESSENGER}|账[号户]|(?:用户|登录)名|user(?:name)?(?=[:=])|(?:抖音|钉钉|快手)号|小红书|旺旺)(?: ?id\b)?"
_HANDLE = r"(?=[\w.-]{0,30}[\d_])[a-z_][\w.-]{3,30}[a-z\d_]"
_GROUPED = r"\d{3,30}(?:(?:-\d|[- ]{1,2}\d\d)\d{0,10}(?![\d年月:])){0,8}"


def _after(cue: str, value: str, reach: int = 6) -> str:
    """A value that is known by a word at most `reach` characters before it, and that is no amount."""
    between = rf"[^a-z\d。；;额费¥$转付收到存扣还]{{0,{reach}}}?"
    return rf"{cue}{between}(?P<entity>{value})(?![a-z\d@]|\.\d\d?(?!\d)| ?[元块万%年])"


PATTERN_SETS: dict[str, list[str]] = {
    "date": [
        rf"(?<!\d){_YEAR}(?: ?{_MONTH}(?:份| ?{_DAY})?)?",
        rf"{_START}(?:(?:\d\d|[今去明前])年)?(?:{_MONTH} ?{_DAY}|{_MM} ?月份?|{_CHINESE_MONTH}份)",
        rf"(?:[今去明前]年){_CHINESE_MONTH}|大年(?:初[一二三四五六七八九十]|三十|二十[八九])",
        rf"{_START}{_DD}日(?![内元圆游])",
        rf"(?<![\d.])[12]\d{{3}}([-/.]){_MM}\1{_DD}(?!\.?\d)",
        rf"(?<![\d/]){_DD}/{_DD}/[12]\d{{3}}(?!\d)",
        # Not in 两周一次 or 四周一片, though in 周一周二.
        r"(?:(?<![早晚马以线网加楼])(?:上上?|下下?|本|这)个?|(?<![\d一二两三四五六七八九十几半圆个])|(?<=[周期拜月].)"
        r"|(?<=月..))(?:周|星期|礼拜)(?:[日天]|[一二三四五六](?![遍趟]|十?小时|[次节个天](?![日目别人气])))"
        "(?!(?<=一)(?:[共般样片些]|直(?!播)|定[要会能]))",
    ],
    "time": [
        rf"(?:{_PERIOD}|(?<!\d)(?<!\d:)){_HH}:[0-5]\d(?::[0-5]\d)?(?!\d)(?: ?[ap]m(?![a-z]))?",
        rf"(?:{_PERIOD}|(?:(?<=[日号天晚早])|(?<=[周期拜].))(?=\d)|(?<=[点分半][到至~-])){_HOUR}{_PAST}?",
        rf"{_START}(?!一点(?:十分|整|半点)|一时){_HOUR}{_PAST}",
        rf"(?:{_PERIOD})?差(?:{_SIXTY}分|一刻){_HOUR}",
    ],
    "money": [
        rf"(?:(?<![a-z])(?:(?:us|hk|nt)\$|rmb|cny|usd|hkd|eur)|[¥$€£]|{_CURRENCY}¥?) ?(?>{_MIXED})(?![%年月])"
        rf"(?:{_UNIT})?",
        # A numeral before a currency that starts an amount of its own is the end of a name: 赵六人民币8000元.
        rf"(?!{_NUMERAL}人民币|{_NUMERAL}{{1,2}}元?{_CURRENCY} ?(?:¥|\d{{3}}|(?:{_MIXED}|{_CHINESE})[元圆]))"
        rf"(?:{_CURRENCY}(?={_CHINESE}[元圆]))?(?:{_MIXED}|(?<!\d){_CHINESE}){_UNIT}",
        rf"{_MIXED}(?: ?(?:rmb|cny|usd)(?![a-z])|[多来几]?块(?:{_LAST}|(?![\w\u4e00-\u9fff])))",
        rf"(?:(?=\d\d|\d{_POWER}){_MIXED}|(?<!\d)(?=.?{_POWER}){_CHINESE})[多来几]?块(?!{_PIECES})多?",
        rf"(?<!\d){_CHINESE}块{_LAST}|(?<!\d){_SMALL}(?:[角毛](?:{_SMALL}分钱?|{_SMALL}?钱)|毛{_LAST}|分钱)",
    ],
    "percent": [
        r"(?:://|[a-z][/?=])[!-~]{0,200}%[\da-f]{2}|(?:%[\da-f]{2}){2}(?:[!-~]{0,200}%[\da-f]{2})?"  # A URL's escapes.
        rf"|(?P<entity>(?:(?<![\w%])[-+])?(?<!\d)(?<!\d\.){_ARABIC} ?[%‰])(?![a-f][\da-f]%)",
        rf"(?:[十百千万]{{0,2}}[万亿]|[百千])分之(?:{_ARABIC}|{_CHINESE})"
        rf"|{_CHINESE}(?<=[百千万亿])分之一(?!{_POWER}|点)",
        rf"{_START}(?:{_ARABIC}|{_CHINESE}) ?个百分点",
    ],
    "phone": [
        rf"{_ALONE}(?:{_COUNTRY})?1[3-9]\d{_GAP}(?:\d{{4}}|[*x]{{4}}){_GAP}\d{{4}}(?!\d){_EXTENSION}",
        rf"(?=[\d+(])(?<![\d.])(?<!\d[- ])(?:{_COUNTRY})?1(?!\d*\.\d+(?![\d.]))"
        rf"{_GAP}[3-9](?:{_GAP}\d){{9}}(?![-.:]?\d){_NO_MORE}",
        rf"{_ALONE}(?:{_AREA}(?:[2-9]|(?<!\d)1)\d{{6,7}}|{_FIRST}{_NO_CARD}{_AREA}[2-9]\d{{2,3}}[-. ]\d{{4}})"
        rf"(?!\d){_EXTENSION}",
        rf"{_ALONE}{_FIRST}(?:[48]00[- ]?(?:\d{{3}}[- ]?\d{{4}}|\d{{4}}[- ]\d{{3}})|09\d\d[- ]?\d{{3}}[- ]?\d{{3}}"
        rf"|(?:\([2-9]\d\d\) ?|(?<!-)[2-9]\d\d-)\d{{3}}-\d{{4}})(?![\d元]){_EXTENSION}",
        rf"(?<!\d)(?:\(\+(?=\d{{1,3}}\))|\+ ?|(?<!\d[-. ])00(?=[1-9]\d{{0,2}}[- (]))(?!86|\d+\.\d+(?![\d.]))[1-9]"
        rf"(?:[-. ()]{{0,3}}\d){{7,14}}(?!:?\d|[年月点元]){_EXTENSION}",
        r"(?<!\d)1[3-9]\d([,，、/])\d{4}\1\d{4}(?!\d)",
        "[幺一][三四五六七八九](?:[ ，、-]?[〇零幺一二两三四五六七八九]){9}",
        _after(
            "(?:电话|传真|热线|座机|手机|tel)", rf"(?:[2-9]\d{{2,3}}[- ]?\d{{4}}|[19]\d{{4}}){_EXTENSION}{_NO_MORE}", 4
        ),
    ],
    "id": [
        rf"(?<!\d)[1-9](?:{_GAP}\d){{5}}{_GAP}(?:1{_GAP}[89]|2{_GAP}0)(?:{_GAP}\d){{2}}"
        rf"{_GAP}(?:0{_GAP}[1-9]|1{_GAP}[0-2]){_GAP}[0-3](?:{_GAP}\d){{4}}{_GAP}[\dx](?!\d)",
        rf"(?<![\d*])[1-9]\d{{2}}(?:\d{{3}}[- ]?{_BIRTHDAY}[- ]?\d{{3}}"
        r"|(?=\d{0,11} ?\*)(?: ?[\d*]){14}[\dx*])(?![\d*])",
        r"(?<![a-z\d])(?:[a-z][1289]\d{8}(?![a-z\d])|[a-z]{1,2} ?\d{6} ?\([\da]\)|[157]\d{6}\(\d\))",
        _after("(?:身份证|证件号|驾驶证)", r"[1-9](?:[- ]?\d){13,17}(?:[- ]?x)?"),
    ],
    "email": [
        rf"(?<![a-z\d])[a-z\d_][\w.%+'-]{{0,63}}(?:@{_HOST}[a-z]{{2,24}}"
        rf"|(?: ?[@#] ?| ?[(\[]at[)\]] ?| at |艾特)(?:[a-z\d-]{{1,63}}[.。点]){{1,8}}(?:com|cn|net|org)\b)"
    ],
    "url": [
        rf"(?:(?:https?|ftp)://|(?<![a-z\d@.])www\.)\w{_PATH}?",
        rf"(?<![\w@.-]){_HOST}(?:com|cn|net|org|gov|edu|io|tw|hk)(?![\w@-])(?::\d{{1,5}})?(?:/{_PATH}?)?",
    ],
    "card": [
        rf"(?<!\d){_FIRST}(?:(?:62|60|4\d|5[1-5]|35|9[45])\d\d(?:{_GAP}[\d*]{{4}}){{2}}{_GAP}(?:\d{{4}}|\*{{4}})"
        rf"(?:{_GAP}\d{{3}}|\d{{1,2}})?|3[47]\d\d{_GAP}\d{{6}}{_GAP}\d{{5}}|[456]\d{{3}}\*{{4,11}}\d{{4}})(?![\dx*])",
        _after("(?:卡号|[行用蓄记资保]卡)", r"[\d*](?:[- ]{0,2}[\d*]){7,22}"),
    ],
    "account": [
        _after(_LOGIN, rf"(?=(?:[- ]{{0,2}}\d){{5}})(?:{_GROUPED})\w{{0,20}}|[a-z][\w.-]{{3,30}}\w", 8),
        rf"{_MESSENGER}[^a-z\d]{{9,30}}(?P<entity>{_HANDLE})(?![\w@])",
        rf"(?<![\w@.-])(?:wxid_\w{{4,30}}|(?:{_HANDLE}|\d{{5,12}})"
        rf"(?=[ ,，(]{{0,2}}(?:这?是[我他她]的?|\(){_LOGIN}))",
    ],
    "plate": [
        r"[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼] ?[a-z][-·•・. ]{0,3}"
        r"(?=(?:[a-z]{0,3}[\d*]){3})"
        r"(?:[a-k][a-z\d*][\d*]{4}|[\d*]{5}[a-k]|[a-z\d*]{4}[挂学警港澳领]|[a-z\d*]{5})(?![a-z\d])",
        _after("(?:车牌|牌照|车号|号牌)", r"(?=[a-z· -]{0,5}\d)[a-z\d]{1,4}[-· ]?[a-z\d]{3,6}", 4),
        _after("车", r"[a-z]{3}-\d{4}", 3),
    ],
    "passport": [
        r"(?<![a-z\d])(?:[eg] ?\d{4} ?\d{4}|[cwhmklt]\d{8}|(?:[ec][a-z]|[dsp]e?|kj|m[ab])\d{7}|[hm]\d{10})(?![a-z\d])",
        _after(
            r"(?:护照|通行证|台胞证|回乡证|passport(?: n[a-z]{1,5})?)", r"(?=[a-z ]{0,4}\d)[a-z]{0,3} ?[a-z\d]{6,11}"
        ),
    ],
}
