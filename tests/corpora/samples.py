"""One small entity corpus and one small pair corpus, which the tests save in many ways."""

import io
import json

import openpyxl


def sentence(text, *entities, **more):
    return {"text": text, "entities": [{"start": s, "end": e, "label": label} for s, e, label in entities], **more}


SENTENCES = [sentence("张三丰在北京", (0, 3, "PER"), (4, 6, "LOC")), sentence("去沪杭", (1, 2, "LOC"), (2, 3, "LOC"))]
BIO = ["B-PER I-PER I-PER O B-LOC I-LOC", "O B-LOC B-LOC"]
ROWS = [
    ("怎么还款", "如何还钱", 1),
    ("今天下雨吗", "明天放假吗", 0),
    ("手机丢了", "手机不见了", 1),
    ("额度多少", "利息多少", 0),
]
PAIRS = [{"text_a": a, "text_b": b, "label": label} for a, b, label in ROWS]


def columns(tags=BIO, row="{token}\t{tag}"):
    blocks = []
    for record, line in zip(SENTENCES, tags, strict=True):
        pairs = enumerate(zip(record["text"], line.split(), strict=True), 1)
        blocks.append("".join(row.format(n=n, token=token, tag=tag) + "\n" for n, (token, tag) in pairs))
    return "\n".join(blocks)


def table(row="{a}\t{b}\t{label}", labels=(0, 1)):
    return "".join(row.format(n=n, a=a, b=b, label=labels[y]) + "\n" for n, (a, b, y) in enumerate(ROWS))


def json_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def problems(corpus):
    return {problem.kind: problem.count for problem in corpus.problems}
