"""Which column or key of a FAQ holds what: by its heading, or as --columns says."""

import re
from collections.abc import Mapping, Sequence

from hf_lattice.corpora.readers.pair_headers import names_pairs
from hf_lattice.corpora.readers.reading import fold, shown
from hf_lattice.io.errors import InputError

Columns = Sequence[tuple[str, str]]
"""`(role, heading or number from 1)`, as the user named them."""
Layout = dict[str, list[int]]
"""The positions of the columns of each role. Only `similar` may have several."""

# Of a role's headings, the first that a file has is taken. A category (分类) holds many intents, so it is not one.
_HEADINGS = {
    "question": "标准问题 标准问 标准问法 标准问句 主问题 主问法 標準問題 標準問 標準問法 standardquestion question "
    "问题 問題 常见问题 常見問題 问题内容 问题描述 问题标题 知识标题 问句 问法 问 q query utterance text sentence "
    "文本 句子 语料 内容 content 标题 title",
    "similar": "相似问题 相似问 相似问法 相似问句 扩展问 扩展问题 扩展问法 同义问 同义问法 其他问法 相似問題 相似問 "
    "相似問法 擴展問 similar similarquestion similarquestions alternatequestions alternativequestions paraphrase "
    "paraphrases variants questions examples utterances texts",
    "answer": "标准答案 答案 回答 回复 答复 解答 答案内容 回复内容 机器人回答 標準答案 回覆 答覆 答 answer answers a "
    "reply response",
    "intent": "意图 意图名称 意圖 intent intentname labeltext label 标签 標籤",
    "id": "id faqid questionid qid qnaid 问题id 知识id 问题编号 编号 編號 序号 序號",
}
ROLES = {role: headings.split() for role, headings in _HEADINGS.items()}
_PAIR_LABEL = re.compile("labels?|score|(?:is)?(?:match|duplicate)|标签|標籤|相似度|是否(?:相似|匹配|相同|一致|同义)")
_NOTE = re.compile(r"[(（\[【\n].*", re.DOTALL)


def _name(heading: str) -> str:
    """`*相似问题2（选填）` is `相似问题2`."""
    return fold(_NOTE.sub("", heading.strip())) or fold(heading)


def parse_columns(columns: str | Mapping[str, str | int] | None) -> Columns:
    """From `question=2,answer=答案`. A name alone is the question's, and `answer=` leaves that role out."""
    if isinstance(columns, Mapping):
        named = [(role, str(name)) for role, name in columns.items()]
    else:
        parts = (part.partition("=") for part in re.split("[,，]", columns)) if columns else ()
        named = [(role.strip(), name.strip()) if sign else ("question", role.strip()) for role, sign, name in parts]
    named = [("question" if role == "text" else role, name) for role, name in named]
    single = [role for role, _ in named if role != "similar"]
    if len(set(single)) < len(single) or not set(single) <= ROLES.keys():
        raise InputError(f"--columns takes ROLE=NAME,... with the roles {', '.join(ROLES)}, not {columns!r}")
    return named


def detect_layout(headings: Sequence[str]) -> Layout:
    names, layout = list(map(_name, headings)), {}
    for role, known in ROLES.items():
        if role == "similar":
            layout[role] = [
                at for at, name in enumerate(names) if name.rstrip("0123456789一二三四五六七八九十") in known
            ]
        else:
            layout[role] = [names.index(name) for name in known if name in names][:1]
    # Beside answers, a label is a topic that many entries share.
    if layout["answer"] and layout["intent"] and not re.search("intent|意[图圖]", names[layout["intent"][0]]):
        layout["intent"] = []
    return {role: positions for role, positions in layout.items() if positions}


def names_texts(headings: Sequence[str], columns: Columns = ()) -> bool:
    """Whether a row is the header of a table of questions or texts."""
    named = {fold(name) for _, name in columns if name and not name.isdecimal()}
    if named:
        return named <= {*map(fold, headings), *map(_name, headings)}
    return bool(detect_layout(headings).keys() & {"question", "similar"})


def names_faq(headings: Sequence[str]) -> bool:
    """Whether a row is the header of a FAQ or of texts grouped by intent, and so not of labelled pairs."""
    layout, names = detect_layout(headings), list(map(_name, headings))
    if not layout.keys() & {"question", "similar"} or any(name.isdecimal() for name in names):
        return False
    if layout.keys() & {"similar", "answer"}:
        return len(layout.keys() - {"id"}) > 1 and not any(map(_PAIR_LABEL.fullmatch, names))
    return "intent" in layout and not names_pairs(headings) and not _has_second_text(names, layout)


def _has_second_text(names: Sequence[str], layout: Layout) -> bool:
    """Whether a bare `label` may be that of a pair, such as `query,title,label`."""
    others = [name for name in names if name and name not in (*ROLES["id"], *ROLES["intent"])]
    return bool(_PAIR_LABEL.fullmatch(names[layout["intent"][0]])) and len(others) > 1


def choose_layout(headings: Sequence[str] | None, width: int, columns: Columns) -> Layout:
    """What `columns` names, and by their headings the roles that it does not name. Raises ValueError."""
    layout: Layout = {}
    for role, name in columns:
        found = [at for at, heading in enumerate(headings or ()) if fold(name) in (fold(heading), _name(heading))]
        if name.isdecimal() and 1 <= int(name) <= width:
            found = [int(name) - 1]
        if name and not found:
            there = shown(list(headings)) if headings else f"numbered 1 to {width}"
            raise ValueError(f"--columns names {name!r}, but the columns are {there}")
        layout.setdefault(role, []).extend(found[: None if role == "similar" else 1] if name else ())
    taken = {at for role, positions in layout.items() if role != "intent" for at in positions}
    for role, positions in detect_layout(headings or ()).items():
        layout.setdefault(role, [at for at in positions if at not in taken])
    if not (layout.get("question") or layout.get("similar")):
        found_text = f"among {shown(list(headings))}" if headings else f"among the {width}, which have no known heading"
        raise ValueError(
            f"no column of questions was found {found_text}; name the columns, as in --columns question=1,answer=2 "
            "(with --header if the first row is one), or give --format lines"
        )
    return {role: positions for role, positions in layout.items() if positions}
