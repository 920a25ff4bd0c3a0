"""Small edits of a text: some keep its meaning, and some change it."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import jieba
import numpy as np

from reproduce.matcher.groups import Group

_OPENINGS = "请问 请问一下， 你好， 我想问下 问一下 那个 麻烦问下 亲， 您好，请问 想知道 在吗 客服 谁知道".split()  # noqa: SIM905
_ENDINGS = "呢 啊 呀 ？ ？ ？ ? 。 ！ 呢？ 啊？ ，谢谢 ，急 ？？ ，求解答".split()  # noqa: SIM905
_SAME = [
    (re.compile(old), new.split())
    for old, new in {
        r"^(.*?)(?:可以|能)(.+)吗$": r"\1能不能\2 \1可不可以\2 \1能否\2 \1是否可以\2 \1可以\2不 \1能\2么 \1不能\2吗",
        r"^(.*?)(?<![不没还])([是有会要])(.+)吗$": r"\1\2\3么 \1\2\3嘛 \1\2不\2\3",
        r"^(?:怎么|如何|怎样)(.{3,})$": r"\1怎么弄 \1的方法 \1怎么操作 我想\1 我要\1 要怎么\1 怎么才能\1 怎么样\1",
        r"^(.{2,6}?)(怎么|如何)(..)$": r"\2\3\1",
        r"^(怎么|如何)(..)(.{2,6})$": r"\3\1\2",
        r"^(.{2,})为什么(.{2,})$": r"为什么\1\2 \1\2是什么原因 \1\2是怎么回事 \1为啥\2",
        r"^为什么(.{3,})$": r"\1是为什么 \1是什么原因 \1怎么回事 为何\1 怎么\1",
        r"^(.{2,})是什么$": r"什么是\1 \1是啥",
        r"^(.{2,})的(.{2,})$": r"\1\2",
        r"^我的?(.{4,})$": r"\1",
        r"^(.*)(?:必须|一定要)(.+)$": r"\1不得不\2 \1不能不\2",
    }.items()
]
_NEGATED = {
    **{word: f"不{word}" for word in "想 要 能 可以 会 需要 是 支持 喜欢 同意 包含 显示 允许 适合 够 用 在".split()},  # noqa: SIM905
    **{"有": "没有", "已": "未", "已经": "还没", "收到": "没收到", "可": "不可", "能够": "无法", "成功": "不成功"},
}
_NEGATION = re.compile("[不没未别无]|[吗么否]|怎|如何|什么|哪|啥|几|多少")
_ROLES = [
    own.split()
    for own in (
        "北京 上海 广州 深圳 杭州 武汉 西安 南京 重庆 长沙 青岛 昆明 机场 火车站 市区 学校 香港 日本",
        "银行卡 余额 微信 支付宝 零钱 信用卡 活期 定期 对公账户 个人账户 积分 现金 欧元 日元 人民币 英镑",
        "手机 电脑 平板 U盘 电视 云盘 安卓 苹果 相机 邮箱 旧手机 新手机",
        "PDF Word 图片 文字 表格 视频 音频 中文 英文 日语 简体 繁体 大写 小写",
    )
]
_DIRECTED = (
    ("{0}到{1}怎么走", "从{0}去{1}怎么走", "{0}到{1}的票还有吗", "{0}寄{1}多少钱", "{0}飞{1}几点出发"),
    ("{0}怎么转到{1}", "{0}转{1}要手续费吗", "如何把{0}换成{1}", "{0}能转入{1}吗", "{0}转到{1}多久到账"),
    ("{0}的照片怎么传到{1}", "{0}如何导入{1}", "怎么把{0}的文件发给{1}", "用{0}控制{1}", "{0}数据迁移到{1}"),
    ("{0}怎么转换成{1}", "{0}转{1}的方法", "如何把{0}变成{1}", "{0}改成{1}怎么弄"),
)
_QUESTION_WORDS = re.compile(
    "(怎么|如何|怎样|咋)(办|弄|整|解决|处理|操作)?(?!样|回事)|的?在哪[里儿]?[看查找]?$|是(什么|多少)$"
)
_LEADS = "大家帮我看看 有没有人知道 求助， 各位大神， 想请教一下大家 麻烦帮忙看下， 我就想知道 第一次用，".split()  # noqa: SIM905
_PLEAS = "在线等 谢谢大家 知道的说一下 麻烦了 求大神指点 拜托了 帮帮忙 十分感谢 越详细越好 有懂的吗 挺急的".split()  # noqa: SIM905
_LINKS = set("的 到 转 比 给 喜欢 换 送 找 追 变 改成 变成 换成 需要 用".split())  # noqa: SIM905
_NUMERALS = {
    own: forms.replace(own, "")
    for forms in ("2二Ⅱ", "3三Ⅲ", "4四Ⅳ", "5五", "6六", "7七", "8八", "9九")
    for own in forms
}
_NUMERAL = re.compile(r"(?<![\d十百a-zA-Z.])[2-9二三四五六七八九](?=[期级型代年月天号楼岁个次点])")
_CONTENT = ("n", "v", "a", "t", "eng")


@cache
def _dictionary() -> dict[str, tuple[int, str]]:
    with jieba.get_dict_file() as file:
        return {word: (int(count), pos) for word, count, pos in (line.decode().split() for line in file)}


@cache
def words_of(text: str) -> tuple[str, ...]:
    return tuple(jieba.cut(text, HMM=False))


def _pos(word: str) -> str:
    return _dictionary().get(word, (0, "x"))[1]


class Editor:
    """Each edit gives None where it does not apply.

    Args:
        groups: Their close rewordings give synonyms: the words that they exchange.
        sounds: From a character to a number that its homophones share.
        word_vectors: The teacher's, of frequent words, the commonest first.
    """

    def __init__(
        self, groups: Iterable[Group], sounds: dict[str, int], word_vectors: dict[str, np.ndarray], rng: random.Random
    ) -> None:
        self.rng, self.sounds, self._word_vectors = rng, sounds, word_vectors
        self.sharing: dict[tuple[int, str], list[str]] = defaultdict(list)
        for word in (word for word in word_vectors if len(word) == 2):
            for key in enumerate(word):
                self.sharing[key] += [word] * (len(self.sharing[key]) < 12)
        self.synonyms: dict[str, list[str]] = defaultdict(list)
        self.opposites: dict[str, list[str]] = defaultdict(list)
        for line in Path(__file__).with_name("opposites.txt").read_text("utf-8").splitlines():
            sides = [side.split() for side in line.split("|")]
            for own, other in (sides, sides[::-1]):
                for word in own:
                    self.opposites[word] += other
                    self.synonyms[word] += [near for near in own[:3] if near != word and len(near) > 1 < len(word)]
        kinds = map(str.split, Path(__file__).with_name("siblings.txt").read_text("utf-8").splitlines())
        self.siblings = {word: [own for own in kind if own != word] for kind in kinds for word in kind}
        exchanges: Counter[tuple[str, ...]] = Counter()
        for group in groups:
            a, b = (set(words_of(text)) for text in (group.question, group.close))
            if len(a - b) == len(b - a) == 1:
                exchanges[tuple(sorted(a ^ b))] += 1
        for (first, second), count in exchanges.items():
            is_safe = count > 2 or len(first) > 1 < len(second)
            if is_safe and not re.search("[不没]", first + second):
                self.synonyms[first] += [second] * count
                self.synonyms[second] += [first] * count
        characters: Counter[str] = Counter()
        for word, (count, _) in _dictionary().items():
            characters.update(dict.fromkeys(word, count))
        self.homophones: dict[int, list[str]] = defaultdict(list)
        for character, _ in characters.most_common(2500):
            self.homophones[sounds.get(character, 0)].append(character)

    def keep(self, text: str) -> str:
        """One edit that keeps the meaning."""
        edits: tuple[Callable[[str], str | None], ...] = (
            self.synonym,
            self.synonym,
            self.rephrase,
            self.rephrase,
            self.keywords,
            self.typo,
            self.filler,
        )
        edits += (self.numeral, self.run_on)
        return next(new for edit in self.rng.sample(edits, len(edits)) if (new := edit(text)))

    def flip(self, text: str, others: Sequence[str]) -> str | None:
        """One edit that changes the meaning. `others` are texts on the same subject."""
        edits: list[Callable[[str], str | None]] = [self.opposite, self.negate, self.look_alike, self.swap]
        edits.append(lambda own: self.other_word(own, others))
        return next((new for edit in self.rng.sample(edits, len(edits)) if (new := edit(text))), None)

    def filler(self, text: str) -> str:
        if self.rng.random() < 0.4:
            return self.rng.choice(_OPENINGS) + text
        return bare if (bare := text.rstrip("？?。！!呢啊呀")) != text and bare else text + self.rng.choice(_ENDINGS)

    def keywords(self, text: str) -> str | None:
        """What is typed into a search box: the text without its "how" or "where"."""
        short = _QUESTION_WORDS.sub("", text)
        return short if 3 < len(short) < len(text) else None

    def rephrase(self, text: str) -> str | None:
        found = [(match, new) for old, new in _SAME if (match := old.match(text))]
        if not found:
            return None
        match, forms = self.rng.choice(found)
        return match.expand(self.rng.choice(forms)).replace("有不有", "有没有")

    def typo(self, text: str) -> str | None:
        """A character of a word gives way to a homophone, the commoner the likelier."""
        words = words_of(text)
        typos = {}
        for word in words:
            at = self.rng.randrange(len(word))
            if len(word) > 1 and (sound := self.sounds.get(word[at])):
                typos[word] = [
                    word[:at] + own + word[at + 1 :] for own in self.homophones[sound][:8] if own != word[at]
                ]
        return self._exchange(
            text, {word: [own for own in new if own not in _dictionary()] for word, new in typos.items()}
        )

    def synonym(self, text: str) -> str | None:
        return self._exchange(text, self.synonyms)

    def opposite(self, text: str) -> str | None:
        return self._exchange(text, self.opposites)

    def sibling(self, text: str) -> str | None:
        """A thing gives way to another of its kind: a city, a room, a fruit."""
        return self._exchange(text, self.siblings)

    def negate(self, text: str) -> str | None:
        """Only a statement, since a question and its negation often ask the same."""
        found = _NEGATION.findall(text)
        if not found:
            return self._exchange(text, {word: [negated] for word, negated in _NEGATED.items()})
        return (
            text.replace(found[0], "")
            if found in (["不"], ["没"]) and not re.search("不[了到上出起]?$", text)
            else None
        )

    def other_word(self, text: str, others: Sequence[str]) -> str | None:
        """A content word gives way to one of the same part of speech from another text."""
        own, pool = words_of(text), [word for other in self.rng.sample(others, 6) for word in words_of(other)]
        pool = [word for word in pool if len(word) > 1 and word not in own and _pos(word).startswith(_CONTENT)]
        return self._exchange(
            text,
            {
                word: [new for new in pool if _pos(new) == _pos(word) and new not in self.synonyms.get(word, ())]
                for word in own
                if len(word) > 1
            },
        )

    def look_alike(self, text: str) -> str | None:
        """A word gives way to one that shares a character and differs in sound, so that it is no typo."""
        table = {}
        for word in words_of(text):
            if len(word) == 2 and _pos(word).startswith(_CONTENT):
                at = self.rng.randrange(2)
                table[word] = [
                    new
                    for new in self.sharing[at, word[at]]
                    if self.sounds.get(new[1 - at]) != self.sounds.get(word[1 - at])
                    and self._word_vectors[new] @ self._word_vectors.get(word, self._word_vectors[new]) < 0.6
                ]
        return self._exchange(text, table)

    def swap(self, text: str) -> str | None:
        """Two nouns change places across a word that gives them roles, as in 妹妹的老师."""
        words = list(words_of(text))
        for at in range(1, len(words) - 1):
            before, link, after = words[at - 1 : at + 2]
            if link in _LINKS and before != after and _pos(before)[0] == _pos(after)[0] == "n":
                return "".join([*words[: at - 1], after, link, before, *words[at + 2 :]])
        return None

    def numeral(self, text: str) -> str | None:
        return (
            re.sub(_NUMERAL, lambda found: self.rng.choice(_NUMERALS[found[0]]), text)
            if _NUMERAL.search(text)
            else None
        )

    def run_on(self, text: str) -> str:
        return self.rng.choice(_LEADS) + text if self.rng.random() < 0.4 else f"{text}，{self.rng.choice(_PLEAS)}"

    def roles(self) -> tuple[str, str, str]:
        """A text about two things, a rewording of it, and one in which they change places."""
        kind = self.rng.randrange(len(_ROLES))
        a, b = self.rng.sample(_ROLES[kind], 2)
        form = self.rng.choice(_DIRECTED[kind])
        return form.format(a, b), self.keep(form.format(a, b)), form.format(b, a)

    def _exchange(self, text: str, table: dict[str, list[str]]) -> str | None:
        words = list(words_of(text))
        if not (places := [at for at, word in enumerate(words) if table.get(word)]):
            return None
        at = self.rng.choice(places)
        words[at] = self.rng.choice(table[words[at]])
        return "".join(words)
