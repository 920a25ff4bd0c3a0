"""The lists that fill slots: those of `names.yaml`, and those drawn from open word lists."""

import gzip
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import yaml

_NAMES = Path(__file__).with_name("names.yaml")
_HAN = "[一-鿿]"
_AUTONOMOUS = re.compile("省|市|(壮族|回族|维吾尔)?自治区")
_ORGANISATION = "委员会|协会|学会|研究所|研究院|银行|公司|集团|大学|学院|基金会|出版社|俱乐部|联合会|总局|乐团"


def _entries(line: str) -> list[str]:
    return [entry.replace("_", " ") for entry in line.split()]


def _matching(words: Iterable[str], pattern: str) -> list[str]:
    return list(filter(re.compile(pattern.replace(".", _HAN)).fullmatch, words))


def goods() -> list[list[list[str]]]:
    """For each line of goods, its makers, its series and its kinds."""
    return [list(map(_entries, line)) for line in yaml.safe_load(_NAMES.read_bytes())["goods"]]


def written_lists() -> dict[str, list[str]]:
    lists = {name: _entries(line) for name, line in yaml.safe_load(_NAMES.read_bytes()).items() if name != "goods"}
    return lists | {
        "makers": [maker for makers, _, _ in goods() for maker in makers],
        "upper_surnames": list(map(str.upper, lists["pinyin_surnames"])),
        "upper_syllables": list(map(str.upper, lists["syllables"])),
    }


@cache
def open_lists(data: Path) -> dict[str, list[str]]:
    def thuocl(name: str) -> list[str]:
        return re.findall(r"(?m)^(\w+)\s", (data / f"lexicons/thuocl/THUOCL_{name}.txt").read_text("utf-8-sig"))

    divisions = (data / "lexicons/china_divisions.txt").read_text("utf-8").split()
    short_names = (data / "lexicons/company_short_names.txt").read_text("utf-8").split()
    titles = gzip.decompress((data / "lexicons/zhwiki_titles.txt.gz").read_bytes()).decode().split()
    places, people = thuocl("diming"), _matching(thuocl("lishimingren"), ".{2,3}")
    surnames = set(written_lists()["surnames"])
    people = [name for name in people if name[0] in surnames]
    provinces = _matching(divisions, ".{2,3}省|.+自治区")
    cities, counties = _matching(divisions, ".{2,4}市"), _matching(divisions[:3400], "(?!市辖).{2,3}[区县旗]|.+自治县")
    western = _transliterated(titles)
    return {
        "provinces": provinces,
        "short_provinces": [_AUTONOMOUS.sub("", name) for name in provinces],
        "prefectures": _matching(divisions, ".+(自治州|地区|盟)"),
        "cities": cities,
        "short_cities": [name[:-1] for name in cities],
        "counties": counties,
        "short_counties": [name[:-1] for name in counties if len(name) == 3],
        "towns": _matching(divisions, ".{2,4}(镇|乡|街道)"),
        "villages": _matching(places, ".{2,3}村"),
        "streets": _matching(places, ".{2,5}(路|街|大道|巷|胡同)"),
        "estates": _matching(places, ".{2,5}(小区|花园|苑|家园|公寓)"),
        "buildings": _matching(places, ".{2,5}(大厦|广场)"),
        "landmarks": _matching(places, ".{2,5}(公园|机场|大桥|寺|广场|博物馆)"),
        "landforms": _matching(places, ".{2,3}[山河江湖]"),
        "short_names": _matching(short_names, ".{2,4}"),
        "two_character_names": _matching(short_names, ".{2}"),
        "famous_names": people,
        "known_given_names": [name[1:] for name in people if len(name) == 3],
        "western_names": [first + "·" + last for first, last in western],
        "western_surnames": [last for _, last in western],
        "organisations": _matching(titles, f".{{3,12}}({_ORGANISATION})"),
    }


def _transliterated(titles: Iterable[str]) -> list[tuple[str, str]]:
    """Wikipedia's titles lack the dot in a name, so a name is a common given name and the sounds that follow it."""
    lists = written_lists()
    name = re.compile(f"({'|'.join(lists['western_given_names'])})([{''.join(lists['sounds'])}]{{2,5}})")
    return [(found[1], found[2]) for found in map(name.fullmatch, titles) if found]
