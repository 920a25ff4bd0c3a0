"""A FAQ's file as rows with roles. Columns are known by their names, whichever product exported them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from hf_lattice.corpora.faq_documents import as_objects
from hf_lattice.corpora.faq_entries import EntryId
from hf_lattice.corpora.readers.pair_labels import binary
from hf_lattice.corpora.readers.pairs import names_pairs
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Reading
from hf_lattice.io.schema import Schema, filled, heading_name
from hf_lattice.io.tables import Table, open_source, read_table

Columns = Sequence[tuple[str, str]]
"""`(role, heading or number from 1)`, as the user named them."""

# A category (分类) holds many intents, so it has no role.
_HEADINGS = {
    "question": "[标標][准準][问問][题題法句]? 主问[题法] standardquestion question [问問][题題] "
    "常[见見][问問][题題] 问题(?:内容|描述|标题) 知识标题 问[句法]? q post query utterance text sentence "
    "文本 句子 语料 内容 content 标题 title",
    "similar": r"(?:(?:相似|[扩擴]展|同义|其他)[问問][题題法句]?|(?:similar|alternat(?:iv)?e)questions?"
    r"|similar|paraphrases?|variants|questions|examples|utterances|texts|indexes)[\d一二三四五六七八九十]*",
    "answer": "[标標][准準]答案 答案 回答 回[复覆] 答[复覆] 解答 (?:答案|回复|分段)内容 机器人回答 答 "
    "answers? a reply|replies response sectioncontent",
    "intent": "意[图圖](?:名称)?|intent(?:name)?",
    "id": "id (?:faq|question|q|qna|问题|知识)id 问题编号 [编編][号號] 序[号號]",
    "label": "labeltext label [标標][签籤]",
    "title": "分段标题|sectiontitle",
    "enabled": "(?:is)?enabled|(?:是否)?启用",
    "disabled": "(?:is)?disabled|(?:是否)?[停禁]用",
}
_SCHEMA = Schema({role: headings.split() for role, headings in _HEADINGS.items()})
_USER_ROLES = ("question", "similar", "answer", "intent", "id")
_PAIR_LABEL = re.compile("labels?|score|(?:is)?(?:match|duplicate)|标签|標籤|相似度|是否(?:相似|匹配|相同|一致|同义)")
_ONE_A_LINE = re.compile("[一每]行一[个個]|one per line", re.IGNORECASE)
_ASKS = re.compile(r"[?？吗嗎么麼呢哪几幾谁誰何怎咋啥]|多[少久长大]|是否|能否|(?i:^(how|wh[a-z]+|can|is|do)\b)")
_BLANK = re.compile(r"^[\s\ufeff\u200b\x1a]+|(?<![\s\ufeff\u200b\x1a])[\s\ufeff\u200b\x1a]+$")


@dataclass
class FaqRow:
    """A field is None if the file has no such column, and empty if the cell is. In a FAQ, `answer` is never None."""

    line: int
    question: str | None = None
    similar: list[str] = field(default_factory=list)
    answer: str | None = None
    intent: str | None = None
    id: EntryId | None = None

    @property
    def texts(self) -> list[str]:
        return [self.question, *self.similar] if self.question else self.similar


def strip(text: str) -> str:
    return _BLANK.sub("", text)


def parse_columns(columns: str | None) -> Columns:
    """From `question=2,answer=答案`. A name alone is the question's, and `answer=` leaves that role out."""
    parts = (part.partition("=") for part in re.split("[,，]", columns)) if columns else ()
    named = [(role.strip(), name.strip()) if sign else ("question", role.strip()) for role, sign, name in parts]
    named = [("question" if role == "text" else role, name) for role, name in named]
    single = [role for role, _ in named if role != "similar"]
    if len(set(single)) < len(single) or not set(single) <= set(_USER_ROLES):
        raise InputError(f"--columns takes ROLE=NAME,... with the roles {', '.join(_USER_ROLES)}, not {columns!r}")
    return named


def open_faq(reading: Reading, columns: Columns = ()) -> Table:
    source = as_objects(open_source(reading), reading, _SCHEMA)
    lines = [line.strip() for _, line in source.sample[:300] if line.strip()] if source.kind == "text" else []
    # With no header, a tab shows a table, and so does a single comma after a question on every line.
    cut = [re.split("[,;]", line) for line in lines]
    asks = sum(bool(_ASKS.search(cells[0])) for cells in cut) if len(cut) > 1 and {*map(len, cut)} == {2} else 0
    tabs = ["\t" in line for line in lines]
    is_cut = 2 * max(asks, sum(tabs)) > len(lines) or (sum(tabs) > 1 and tabs[0] and _ASKS.search(lines[0].split()[0]))
    is_table = columns or (is_cut and reading.options.format != "lines")
    return read_table(source, _SCHEMA.requesting(name for _, name in columns), reading, may_be_lines=not is_table)


def names_faq(headings: Sequence[str]) -> bool:
    """Whether a row is the header of a FAQ or of texts grouped by intent, and so not of labelled pairs."""
    roles, names = _SCHEMA.columns(headings).keys(), list(map(heading_name, headings))
    if not roles & {"question", "similar"}:
        return False
    if roles & {"similar", "answer"}:
        is_labelled = any(map(_PAIR_LABEL.fullmatch, names)) and not roles >= {"similar", "answer"}
        return len(roles - {"id"}) > 1 and not is_labelled
    # Beside a second text, a bare `label` may be that of a pair, as in query,title,label.
    alone = "labeltext" in names or len(list(filter(None, names))) == 2 + ("id" in roles)
    return not names_pairs(headings) and ("intent" in roles or ("label" in roles and alone))


def _cells(table: Table, place: int) -> list[str]:
    return [strip(str(cells[place])) for cells in table.sample if place in filled(cells)]


def _by_content(table: Table) -> dict[str, list[int]]:
    """With no known heading, only a single column can be read, or questions beside what can only be their answers."""
    used = sorted({place for cells in table.sample for place in filled(cells)})
    if len(used) < 2 and table.kind != "json":
        return {"question": used or [0]}
    if len(used) == 2 and table.header is None and len(filled(table.sample[0])) == 2:
        whole = [cells for cells in table.sample if len(filled(cells)) == 2]
        questions, answers = ([strip(cells[place]) for cells in whole] for place in used)
        asks = [bool(_ASKS.search(question)) for question in questions]
        prose = [len(answer) > 9 or answer.endswith(("。", "！")) for answer in answers]
        # Not labels, which recur or are Latin names, and not the other question of a pair.
        replies = [a for a in set(answers) if not re.fullmatch(r"[\w./-]+", a, re.ASCII) and not _ASKS.search(a)]
        is_qa = 2 * sum(asks) > len(asks) and (2 * sum(prose) > len(prose) or 3 * len(replies) > 2 * len(answers))
        is_qa |= 2 * sum(prose) > len(prose) and not any(map(str.isascii, questions)) and 2 * len(replies) > len(prose)
        if is_qa and (asks[0] or prose[0]):
            table.reading.note("no_header", "rows read as a question and its answer (see --columns)", count=len(asks))
            return {"question": used[:1], "answer": used[1:]}
    advice = "name them, as in --columns question=1,answer=2, or give --format lines"
    raise table.reading.error(f"no column of questions was found: {table.describe()}; {advice}", table.line)


def _layout(table: Table, columns: Columns, grouped: bool) -> dict[str, list[int]]:
    """The positions of each role: those that `columns` names, and the others by their headings."""
    layout: dict[str, list[int]] = {}
    for role, name in columns:
        layout.setdefault(role, []).extend([table.column(name, "--columns")] if name else [])
    given, names = set(layout), list(map(heading_name, table.header or ()))
    taken = {place for role in given - {"intent"} for place in layout[role]}
    for role, places in _SCHEMA.columns(table.header).items():
        layout.setdefault(role, [place for place in places if place not in taken][: None if role == "similar" else 1])
    if names == ["index", "content"] and not given and not all(map(str.isdecimal, _cells(table, 0))):
        layout = {"question": [0], "answer": [1]}  # What is looked up, and what is found.
    layout = {role: places for role, places in layout.items() if places}
    if not layout.keys() & {"question", "similar"}:
        layout = _by_content(table) | layout
    if "similar" in layout and table.header:  # Columns with no heading hold more of them, as under a merged heading.
        while (place := layout["similar"][-1] + 1) < table.width and not table.header[place]:
            layout["similar"].append(place)
    if grouped and "label" in layout and not (layout.keys() | given) & {"answer", "intent"}:
        heading, labels = (table.header or [])[layout["label"][0]], _cells(table, layout["label"][0])
        advice = f"give --columns intent={heading} if they mean the same, or --columns intent= to keep them apart"
        if len(set(labels)) < len(labels):
            raise table.reading.error(f"rows share a {heading}, which may be just a topic; {advice}", table.line)
    return layout


def faq_rows(reading: Reading, columns: Columns, grouped: bool) -> list[FaqRow]:
    """Blank rows are included, and disabled ones are not."""
    table = open_faq(reading, columns)
    if not table.width:
        return []
    layout = _layout(table, columns, grouped)
    is_open = table.kind in ("text", "xlsx") and table.width - 1 in layout.get("similar", ())
    is_guessed, rows = table.header is None and "answer" in layout and not columns, list[FaqRow]()
    for line, cells in table.rows(blanks=True, ragged=is_open):
        by_role = {role: [cells[place] for place in places] for role, places in layout.items()}
        by_role |= {"similar": by_role["similar"] + cells[table.width :]} if is_open else {}
        enabled, disabled = (binary(str(by_role.get(role, [""])[0])) for role in ("enabled", "disabled"))
        if enabled == 0 or disabled == 1:
            reading.note("disabled", "entries that are marked as disabled, left out", line)
        elif (row := _row(line, by_role, table, layout)).question and is_guessed and not row.answer:
            _continue_answer(rows, row, reading)
        else:
            rows.append(row)
    ids_by_heading = "id" in layout and "id" not in dict(columns) and "intent" not in layout
    return _checked_ids(rows, table, layout["id"][0]) if grouped and ids_by_heading else rows


def _continue_answer(rows: list[FaqRow], row: FaqRow, reading: Reading) -> None:
    """In RAGFlow's text files, a line with no delimiter goes on with the answer above."""
    if str(row.question).endswith(("?", "？", "吗")):
        raise reading.error("may be a question with no answer, or a part of the answer above; see --columns", row.line)
    reading.note("continued", "lines with no delimiter, added to the answer above", row.line)
    above = next(earlier for earlier in reversed(rows) if earlier.answer)
    above.answer = f"{above.answer}\n{row.question}"


def _texts(cells: Sequence[object], name: str, line: int, table: Table) -> Iterator[str]:
    """JSON may list several, each a text or an object that holds one."""
    for item in (item for cell in cells for item in (cell if isinstance(cell, list) else [cell])):
        if isinstance(item, dict):
            item = next((item[key] for key in ("content", "text", "question", "url") if key in item), item)
        if text := strip(table.text(item, name, line)).replace("\r\n", "\n"):
            yield text


def _row(line: int, cells: dict[str, list[object]], table: Table, layout: dict[str, list[int]]) -> FaqRow:
    headings = {role: table.header[places[0]] for role, places in layout.items()} if table.header else {}
    row = FaqRow(line)
    for role in cells.keys() & {"question", "intent", "id"}:
        cell = cells[role][0]
        setattr(row, role, cell if role == "id" and type(cell) is int else strip(table.text(cell, role, line)))
    row.similar = list(_texts(cells.get("similar", ()), "similar question", line, table))
    if cells.keys() & {"similar", "answer"}:
        answer = "\n".join(_texts(cells.get("answer", ()), "answer", line, table))
        row.answer = answer.replace("##", "\n") if "##" in headings.get("answer", "") else answer
    if _ONE_A_LINE.search(headings.get("question", "")):
        questions = str(row.question).splitlines() or list(_texts(cells.get("title", ()), "title", line, table))
        if not questions and row.answer:
            table.reading.note("unasked", "passages with no question or title, left out", line)
            return FaqRow(line)
        row.question, row.similar = strip("".join(questions[:1])), questions[1:] + row.similar
    return row


def _checked_ids(rows: list[FaqRow], table: Table, place: int) -> list[FaqRow]:
    """Rows with one id are one entry. A number that starts again in each category must not join them."""
    heading, first, last = (table.header or [])[place], dict[str, FaqRow](), None
    for row in (row for row in rows if row.id not in (None, "")):
        if row.question and first.setdefault(str(row.id), row).question != row.question:
            if re.fullmatch("序[号號]", heading_name(heading)):
                table.reading.note("serial", f"columns of {heading} that start again, not used as ids", row.line)
                return [replace(row, id=None) for row in rows]
            if str(row.id).isdecimal() and row.id != last:
                advice = f"give --columns id={heading} if they mean the same, or --columns id= to keep them apart"
                cause = f"has the {heading} of line {first[str(row.id)].line}, and another question"
                raise table.reading.error(f"{cause}; {advice}", row.line)
        last = row.id
    return rows
