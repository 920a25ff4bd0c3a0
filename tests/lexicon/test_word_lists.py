import gzip
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.word_lists import read_word_list

ENTRIES = [("南北高架", 1200, "LOC"), ("New York", 7, "LOC"), ("布洛芬", None, "DRUG"), ("散步", 3, None)]
TABS = "南北高架\t1200\tLOC\nNew York\t7\tLOC\n布洛芬\tDRUG\n散步\t3\n"


def read(folder, content, name="words.txt", **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_word_list(path, **options)


@pytest.mark.parametrize(
    "content",
    [
        TABS,
        TABS.replace("\t", " \t "),
        *(TABS.replace("\t", mark) for mark in [" ", "\u3000", ",", ", ", ";", "|", "，"]),
        *(TABS.replace("\t", mark).replace("1200", "1,200") for mark in "\t ;"),
        *(TABS.replace("1200", count) for count in ["1200.0", "１２００", "1 200", "1.2E+03"]),
        *(TABS.replace("\n", end) for end in ["\r", "\r\n", "\n\n", "\t\t\n"]),
        *(TABS.encode(encoding) for encoding in ["utf-8-sig", "utf-16"]),
        gzip.compress(TABS.encode(), mtime=0),
        "南北高架 LOC 1200\nNew York LOC 7\n布洛芬 DRUG\n散步 3",
        'Word,Count,Label\n"南北高架","1,200","LOC"\nNew York,7,LOC\n,,\n布洛芬,,DRUG\n散步,3,\n',
        "我的词表,,,\n\n序号,标签,词语,词频\n1,LOC,南北高架,1200\n2,LOC,New York,7\n3,DRUG,布洛芬,\n4,,散步,3\n",
        "# 我的词表\n" + TABS,
        f"```tsv\n{TABS}```\n",
    ],
    ids=lambda content: repr(content)[:40],
)
def test_every_way_of_saving_gives_the_same_entries(tmp_path, content):
    assert read(tmp_path, content) == ENTRIES


@pytest.mark.parametrize(
    ("content", "entries"),
    [
        ("北京\n2019\n#话题#\n", [("北京", None, None), ("2019", None, None), ("#话题#", None, None)]),
        ("big data\n云计算 n\n", [("big data", None, None), ("云计算", None, "n")]),
        ("布洛芬 药品\n青霉素 药品\n", [("布洛芬", None, "药品"), ("青霉素", None, "药品")]),
        ("一不做，二不休\n", [("一不做，二不休", None, None)]),
        ("iPhone 12\t5\n", [("iPhone 12", 5, None)]),
        ('"甲\t乙",2\n丙,3\n', [("甲\t乙", 2, None), ("丙", 3, None)]),
        ('"甲,乙",2\n', [("甲,乙", 2, None)]),
        ("北京 3\n北京 4\n", [("北京", 3, None), ("北京", 4, None)]),
    ],
)
def test_words_stay_whole(tmp_path, content, entries):
    assert read(tmp_path, content) == entries


def test_the_flag_decides_where_a_list_suits_two_encodings(tmp_path):
    assert read(tmp_path, TABS.encode("gb18030"), encoding="gbk") == ENTRIES


@pytest.mark.parametrize("count", ["12x", "8?", "-4", "0.5", "1.200", "9" * 5000], ids=lambda count: count[:5])
def test_a_malformed_count_keeps_its_word(tmp_path, caplog, count):
    assert read(tmp_path, f"北京\t3\n上海\t{count}\n") == [("北京", 3, None), ("上海", None, None)]
    assert "not a whole number, kept without it: 1 (first at line 2)" in caplog.text


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("北京\t3\n\t4\n", "no word, skipped: 1 (first at line 2)"),
        ("词表\nword\tcount\n北京\t3\n", "skipped as a title: 1"),
        ("word\n北京\n", "taken for a header, not a word (word)"),
        ("Peking duck\n", "read as a word"),
    ],
)
def test_what_is_skipped_or_doubtful_is_reported(tmp_path, caplog, content, warning):
    assert len(read(tmp_path, content)) == 1
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("count,tag\n3,ns\n", ":1: .*no column of words"),
        ("\t12\tLOC\n\t7\tLOC\n", "holds no words"),
        ('上海\t2\n"北京\t3\n', ":2: the quote .* does not close"),
        ("word,count\n", "holds no words"),
        ("北京,上海,广州,深圳\n成都,武汉,西安,南京\n", ":1: .*found 北京, 上海"),
        ("北京\t1\n上海\t2\t3\n", ":2: .*found 上海, 2, 3"),
        ("word,count\n北京,1,ns\n", ":2: .*over the 2 fields"),
        ('北京,1\n"上海,2,n,\n', ":2: broken quoting"),
    ],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@given(
    st.lists(
        st.tuples(
            st.text("北京𠮷a1 ,;", min_size=1).map(str.strip).filter(bool),
            st.none() | st.integers(0, 10**12),
            st.sampled_from([None, "n", "PER", "药品"]),
        ),
        min_size=1,
    )
)
def test_tab_separated_entries_come_back_as_written(tmp_path_factory, entries):
    content = "".join("\t".join("" if cell is None else str(cell) for cell in entry) + "\n" for entry in entries)
    assert read(tmp_path_factory.getbasetemp(), content, encoding="utf-8") == entries


@given(st.binary() | st.lists(st.sampled_from([*'北1²,;"\t \n\r\0#.', "word", "count", "PER"])).map("".join))
def test_any_file_gives_words_or_an_input_error(tmp_path_factory, content):
    try:
        entries = read(tmp_path_factory.getbasetemp(), content)
    except InputError as error:
        assert "words.txt" in str(error)
    else:
        assert entries and all(entry.word and entry.word == entry.word.strip() for entry in entries)


def test_a_title_with_no_header_below_it_is_kept_and_reported(tmp_path, caplog):
    assert read(tmp_path, "我的词表\n" + TABS) == [("我的词表", None, None), *ENTRIES]
    assert "kept as a word (我的词表)" in caplog.text


def test_jiebas_dictionary_is_read_without_importing_jieba_or_torch():
    code = (
        "import sys; from hf_lattice.lexicon.word_lists import jieba_entries; entries = jieba_entries();"
        "print(len(entries) > 300_000, [e.tag for e in entries if e.word == '\\u5317\\u4eac' and e.frequency > 1000],"
        "{'jieba', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True ['ns'] set()"


def test_thuocl(real_data, caplog):
    paths = sorted((real_data / "lexicons" / "thuocl").glob("THUOCL_*.txt"))
    assert len(paths) == 11
    for path in paths:
        words = [line.split("\t")[0].strip() for line in path.read_text("utf-8-sig").split("\n") if line.strip()]
        entries = read_word_list(path)
        assert [entry.word for entry in entries] == words
        assert not any(entry.tag for entry in entries)
    assert all("not a whole number" in message for message in caplog.messages)
