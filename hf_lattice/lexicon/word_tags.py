"""Whether the tags of a word list are entity labels, parts of speech, or neither. The file alone decides."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from hf_lattice.io.text_files import FilePath

logger = logging.getLogger(__name__)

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


@lru_cache(maxsize=4096)
def is_pos(tag: str) -> bool:
    return bool(_POS.fullmatch(tag))


@lru_cache(maxsize=4096)
def is_known_label(tag: str) -> bool:
    """Whether it is one of the common names of entity types, in English or Chinese."""
    return bool(_KNOWN_LABEL.fullmatch(tag))


@lru_cache(maxsize=4096)
def looks_like_label(tag: str) -> bool:
    return not is_pos(tag) and (bool(_CAPITALS.fullmatch(tag)) or is_known_label(tag))


def looks_like_tag(tag: str) -> bool:
    return is_pos(tag) or looks_like_label(tag)


def repeats(counts: Counter[str]) -> bool:
    """Whether values recur as tags do, and as words, readings, codes and translations do not."""
    return 0 < 3 * len(counts) <= 2 * counts.total()


def sort_tags(counts: Counter[str], path: FilePath, *, has_heading: bool = False) -> tuple[set[str], set[str]]:
    """The `(labels, parts of speech)` among a file's tags. Any others are neither, and are logged.

    Args:
        counts: How often each tag occurs.
        has_heading: Whether a heading calls them tags or types, so that they need not look like labels.
    """
    pos = {tag for tag in counts if is_pos(tag)}
    if pos:
        # A segmenter's dictionary may make up lower-case parts of speech. Only capitals and Chinese stand out.
        made_up = {tag for tag in counts if tag.isascii() and not tag.isupper()}
        pos |= made_up | set(filter(_POS_AMONG_OTHERS.fullmatch, counts))
    others = Counter({tag: count for tag, count in counts.items() if tag not in pos})
    likely = set(filter(looks_like_label, others))
    # Abbreviations are in capitals too, but each word has its own.
    mostly_likely = 2 * len(likely) > len(others) and (len(others) < 5 or any(map(is_known_label, likely)))
    if has_heading or mostly_likely:
        return set(others), pos
    if repeats(others) and not others.keys() <= _YES_OR_NO:
        if not likely:
            logger.warning(
                "%s: took %s for entity labels, as they recur; --word-tags pos undoes that", path, listed(others)
            )
        return set(others), pos
    labels = set(filter(is_known_label, others)) if pos or len(others) == 2 else set()
    if unsure := others.keys() - labels:
        logger.warning(
            "%s: %s do not look like entity labels, so they are left out; "
            "--word-tags labels or pos says what they are, and --word-columns words makes them words",
            path,
            listed(unsure),
        )
    return labels, pos


def listed(names: Iterable[str], width: int = 20) -> str:
    """The first few, for a message."""
    ordered = sorted(names)
    return ", ".join(name[:width] for name in ordered[:8]) + (
        f" and {len(ordered) - 8} more" if len(ordered) > 8 else ""
    )
