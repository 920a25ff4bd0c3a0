import gzip

import pytest

from hf_lattice.io.errors import InputError
from hf_lattice.io.texts import iter_texts


def texts(folder, content, name="in.txt", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [text for _, text in iter_texts(str(folder / name), **options)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", []),
        ("\n 北京\t\n\n", ["", " 北京\t", ""]),
        ("[哈哈]好\n{笑}\n", ["[哈哈]好", "{笑}"]),
        ("北京\r\n上海".encode("gb18030"), ["北京", "上海"]),
        ("北京\r\n上海\r\n".encode("utf-16"), ["北京", "上海"]),
        ("\ufeff北京\n\ufeff上海\n\x1a", ["北京", "上海"]),
        (gzip.compress("北京\n".encode(), mtime=0), ["北京"]),
        ('{"id": 1, "text": "北\\n京"}\n\n{"text": ""}\n', ["北\n京", ""]),
        ('[\n {"text": "北京"},\n {"text": "上海"}\n]', ["北京", "上海"]),
        ('["北京", "上海"]', ["北京", "上海"]),
    ],
)
def test_reading(tmp_path, content, expected):
    assert texts(tmp_path, content) == expected


def test_format_settles_which(tmp_path):
    assert texts(tmp_path, '{"text": "京"}', format="lines") == ['{"text": "京"}']
    assert texts(tmp_path, '"北京"\n"上海"\n', format="json") == ["北京", "上海"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "京"}\n{"body": "京"}', "in.txt:2: the object lacks the key of the texts"),
        ('{"text": "京"}\n{"text": [5]}', "in.txt:2: the text must be a text"),
        ('{"text": "京"}\n{"text": "京', "in.txt:2: not valid JSON"),
        ('a title\n{"text": "京"}', "in.txt:1: not valid JSON.*--format lines"),
        (b"\0" * 64, "in.txt: is binary; if it is text, give --encoding"),
    ],
)
def test_faults_name_the_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        texts(tmp_path, content)


def test_a_table_is_known_by_its_name_or_its_header(tmp_path):
    assert texts(tmp_path, "id,text\n1,北京") == texts(tmp_path, "日期,正文\n周一,北京", "in.CSV") == ["北京"]
    assert texts(tmp_path, '北京\n"上海,苏州"\n', "in.csv") == ["北京", "上海,苏州"]
    assert texts(tmp_path, "问题（急）怎么办\n好\n", "in.csv") == ["问题（急）怎么办", "好"]
    for content in ("问题,答案\n甲,乙\n", "标题,详情\n通知,明天上午在三楼会议室开会\n", "你好,北京\n上海\n"):
        with pytest.raises(InputError, match=r"cannot tell which column.*--column.*--format lines"):
            texts(tmp_path, content, "in.csv")
    with pytest.raises(InputError, match="not a readable xlsx workbook"):
        texts(tmp_path, b"PK\x03\x04", "in.xlsx")
