"""The common Chinese part-of-speech tag sets, and which of their tags mark a name."""

import re
from collections.abc import Sequence, Set

from hf_lattice.corpora.spans import UNKNOWN, UNTYPED, parse_tag
from hf_lattice.io.reading import Reading

# Patterns of tags for PER, LOC and ORG. PKU's set also stands for MSRA's, ICTCLAS's, HanLP's, jieba's and LAC's.
_NAMES = {"PKU": ("nr.*", "nsf?", "nt(c.*|[hosu])?"), "LTP": ("nh", "ns", "ni"), "THULAC": ("np", "ns", "ni")}
_LTP = re.compile("[a-eg-kmo-ruvxz]|n[dhilstz]?|w[ps]")
_COMMON = re.compile("[nvwupdarmqc]|w[pjd]|v[nd]|u(l|d|le|de1)")
# The Chinese Treebank and Universal Dependencies have one tag for every kind of name.
_TREEBANK = {"NN", "VV", "PU", "DEG", "DEC", "VC", "NOUN", "VERB", "PUNCT", "PROPN", "pu", "vv"}
_LONG_SURNAME = re.compile("[欧歐][阳陽]|司[马馬徒]|[诸諸]葛|上官|东方|皇甫|令狐|慕容|夏侯|尉迟|[长公]孙|宇文|端木")


def treebank_tags(labels: Set[str]) -> str:
    """Those of some labels that show them to be a treebank's parts of speech, as a message lists them."""
    found = sorted(labels & _TREEBANK)
    return ", ".join(found[:4]) if len(found) > 1 or (found and {"NR", "NT"} & labels) else ""


def _tag_set(tags: Set[str]) -> str:
    if any(tag.startswith("nr") for tag in tags):
        return "PKU"
    if all(map(_LTP.fullmatch, tags)) and tags & {"nh", "ni", "nd", "wp", "ws"}:
        return "LTP"
    return "THULAC" if tags & {"np", "ni"} and "nt" not in tags else "PKU"


def entity_labels(tags: Set[str], sentences: int, reading: Reading) -> tuple[dict[str, str] | None, bool]:
    """Each word tag as O or B-LABEL, or None if they are B-/I- tags already; and whether they are parts of speech."""
    if found := treebank_tags(tags):
        cause = f"its tags ({found}) are a treebank's parts of speech, which do not tell PER, LOC and ORG apart"
        raise reading.error(f"{cause}; use a corpus that is labelled with entities")
    lower = {tag.lower() for tag in tags}
    speech = any(map(_COMMON.fullmatch, lower))
    if any(role and label not in ("", UNTYPED) for role, label in map(parse_tag, tags)) or (
        "b" in lower and not speech
    ):
        return None, False
    tag_set, labels = _tag_set(lower), {}
    for tag in tags:
        patterns = zip(_NAMES[tag_set], ("PER", "LOC", "ORG"), strict=True)
        label = next((label for pattern, label in patterns if re.fullmatch(pattern, tag.lower())), None)
        # LAC writes PER, LOC, ORG and TIME among its parts of speech.
        if label is None and tag.lower() not in ("o", "") and (not speech or (len(tag) > 2 and tag.isupper())):
            label = tag
        labels[tag] = tag if tag == UNKNOWN else f"B-{label}" if label else "O"
    if speech:
        names = ", ".join(sorted(tag for tag in tags if labels[tag].startswith("B-"))) or "none"
        message = f"sentences tagged with parts of speech in {tag_set}'s style, of which these are entities: {names}"
        reading.note("parts_of_speech", message, count=sentences)
    return labels, speech


def is_split_name(words: Sequence[str], tags: tuple[str, str], newspaper: bool) -> bool:
    """Whether two names in a row are a surname and a given name. In `newspaper` files, foreign names are split too."""
    surname, given = words
    if tags != ("nr", "nr"):
        return tags in (("nrf", "nrg"), ("nr1", "nr2"))
    if newspaper:
        return len(surname) <= 2 and len(given) <= 3
    return (len(surname) == 1 or bool(_LONG_SURNAME.fullmatch(surname))) and len(given) <= 2
