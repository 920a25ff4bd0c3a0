"""Whether the tags of a word list are entity labels, parts of speech, or neither. The file alone decides."""

import re
from collections import Counter
from collections.abc import Iterable

from hf_lattice.io.reading import Reading

TAG_KINDS = ("labels", "pos")

_POS = re.compile(
    # The Peking University set, as jieba, ICTCLAS, HanLP, LAC, LTP and THULAC extend it.
    r"[a-z][a-z]?\d?|[A-Z]g|n[bhimnrstz][a-z]{1,2}|gbc|pba|pbei|r[yz][stv]|v(shi|you)|w[ky][yz]|eng|begin|end"
    r"|u(de\d|deng|dh|guo|le|lian|ls|suo|yy|zhe|zhi)"
    # The Chinese Treebank, Universal Dependencies, Academia Sinica, and plain words.
    r"|NN|V[VAH]|JJ|DE[CG]|(?i:noun|propn|verb|adj|adv|pron|adp|adjective|adverb)|N[a-h][a-d]?|[nvad]\.|ad[jv]\."
    r"|(专有?|普通)?名词|(动|形容|副|代|数|量|介|连|助|叹|拟声|语气|方位|时间|处所|区别|状态)词"
)
# Parts of speech in those sets, but entity labels in others: MSRA calls its three types NR, NS and NT.
_POS_AMONG_OTHERS = re.compile(
    r"N[RT]|AD|C[CDS]|OD|PN|PU|DT|LC|V[CE]|AS|SP|[A-Z]|NUM|PART|SYM|AUX|DET|[CS]CONJ|INTJ|PUNCT"
)
_YES_OR_NO = {"是", "否", "有", "无", "yes", "no", "Y", "N", "true", "false", "True", "False"}
_CAPITALS = re.compile(r"[A-Z][A-Z_.-]+")
_KNOWN_LABEL = re.compile(
    r"(?i:per(son)?|people|name|loc(ation)?|place|gpe|org(ani[sz]ation)?|company|government|address|city|country|road"
    r"|date|time|money|misc|event|work|book|movie|game|song|scene|position|title|job|product|brand|food|animal|plant"
    r"|drug|medicine|disease|symptom|body|gene|protein|chemical|school|hospital|law|term|entity"
    r"|dis|sym|pro|equ|dru|ite|bod|dep|mic)([._-]\w+)?"
    r"|[人地姓药书]名|人物|地[点址区]|城市|国家|道路|景点|(组织)?机构名?|组织|公司名?|企业|政府|学校|医院|部门|科室"
    r"|时间|日期|金额|事件|作品|书籍|电影|游戏|歌曲|职[位务业称]|[产商食]品|品牌|型号|食物|[动植]物|法律|术语|实体"
    r"|药[品物]|疾病|症状|手术|检[查验]|治疗|(身体)?部位|设备|基因"
    r"|地點|機構|組織|時間|產品|藥[品物]|症狀"
)


def is_pos(tag: str) -> bool:
    return bool(_POS.fullmatch(tag))


def is_known_label(tag: str) -> bool:
    """Whether it is one of the common names of entity types, in English or Chinese."""
    return bool(_KNOWN_LABEL.fullmatch(tag))


def looks_like_label(tag: str) -> bool:
    return not is_pos(tag) and (bool(_CAPITALS.fullmatch(tag)) or is_known_label(tag))


def looks_like_tag(tag: str) -> bool:
    return is_pos(tag) or looks_like_label(tag)


def repeats(counts: Counter[str]) -> bool:
    """Whether values recur as tags do, and as words, readings, codes and translations do not."""
    return 0 < 3 * len(counts) <= 2 * counts.total()


def usable_tags(counts: Counter[str], keep: str, kind: str | None, has_heading: bool, reading: Reading) -> set[str]:
    """Those of a file's tags that are of the kind to `keep`. The others are counted in a warning.

    Args:
        kind: What a flag or a heading says that all are.
        has_heading: Whether a heading calls them tags or types, so that they need not look like labels.
    """
    pos = set(counts if kind == "pos" else filter(is_pos, counts if kind is None else ()))
    if pos:
        # A segmenter's dictionary may make up lower-case parts of speech. Only capitals and Chinese stand out.
        pos |= {tag for tag in counts if (tag.isascii() and not tag.isupper()) or _POS_AMONG_OTHERS.fullmatch(tag)}
    others = Counter({tag: count for tag, count in counts.items() if tag not in pos})
    likely, known = set(filter(looks_like_label, others)), set(filter(is_known_label, others))
    # Abbreviations are in capitals too, but each word has its own.
    if kind or has_heading or (2 * len(likely) > len(others) and (known or len(others) == 1 or repeats(others))):
        labels = set(others)
    elif keep == "labels" and (likely or repeats(others)) and not others.keys() <= _YES_OR_NO and not pos:
        advice = "give --word-tags labels if they are, or --word-tags pos to add the words without them"
        raise reading.error(f"cannot tell whether {listed(others)} are entity labels; {advice}")
    else:
        labels = known
    kept = labels if keep == "labels" else pos
    if (dropped := counts.keys() - kept) and not (kind == "pos" and keep == "labels"):
        what = "entity labels" if keep == "labels" else "parts of speech"
        message = f"tags that are not taken for {what}, left out ({listed(dropped)}; --word-tags {keep} keeps them)"
        reading.note("tags", message, count=sum(counts[tag] for tag in dropped))
    return kept


def listed(names: Iterable[str], width: int = 20) -> str:
    """The first few, for a message."""
    ordered = sorted(names)
    more = f" and {len(ordered) - 8} more" if len(ordered) > 8 else ""
    return ", ".join(name[:width] for name in ordered[:8]) + more
