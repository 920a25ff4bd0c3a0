"""Word lists as other tools and people write them. No word may become a forced entity by accident."""

import bz2
import gzip
import io
import lzma
import struct
import tarfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.io.errors import InputError
from hf_lattice.lexicon.building import build_lexicon, load_lexicon
from hf_lattice.lexicon.word_lists import read_word_list
from hf_lattice.runtime.word_files import read_words

BARE = dict.fromkeys(["青霉素", "哮喘", "胰岛素"])
LABELLED = {"青霉素": "DRUG", "哮喘": "DISEASE", "胰岛素": "DRUG"}
IN_CHINESE = {"青霉素": "西药", "哮喘": "慢性病", "胰岛素": "西药"}


def saved(folder, content, name="words.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    "content",
    [
        "青霉素 nhm 7\n哮喘 nhd 3 v 1\n胰岛素 gb 2 n 1 nz 1\n",
        "青霉素\tnhm\t7\n哮喘\tnhd\t3\tv\t1\n胰岛素\tmyNature\t2\n",
        "青霉素,nhm,7\n哮喘,nhd,3,v,1\n胰岛素,n,2\n",
        "青霉素 5\n哮喘 3 eng\n胰岛素 d\n",
        "青霉素/n\n哮喘/v\n胰岛素\n",
        "青霉素\t名词\n哮喘\t动词\n胰岛素\t名词\n",
        "青霉素\tNN\n哮喘\tVV\n胰岛素\tNR\n",
        "词语,词性\n青霉素,甲\n哮喘,甲\n胰岛素,甲\n",
        "青霉素\t1\tqing mei su\n哮喘\t4\txiao chuan\n胰岛素\t1\tyi dao su\n",
        "'qing'mei'su 青霉素\n'xiao'chuan 哮喘\n'yi'dao'su 胰岛素\n",
        "---\nname: drugs\nsort: by_weight\n...\n青霉素\tqing mei su\t9\n哮喘\txiao chuan\n胰岛素\tyi dao su\n",
        "青霉素\tpenicillin\n哮喘\tasthma\n胰岛素\tinsulin\n",
        "青霉素,盘尼西林\n哮喘,气喘\n胰岛素,因苏林\n",
        "7,青霉素\n8,哮喘\n9,胰岛素\n",
        "青霉素,是\n哮喘,否\n胰岛素,是\n",
        "序号,药名\n1,青霉素\n2,哮喘\n3,胰岛素\n",
        "1. 青霉素\n2. 哮喘\n3. 胰岛素\n",
        "1、青霉素\n2、哮喘\n3、胰岛素\n",
        "- 青霉素\n- 哮喘\n- 胰岛素\n",
        "、".join(BARE),
        "青霉素、哮喘、\n胰岛素\n",
        "青霉素\n\ufeff哮喘\n胰岛素\n\x1a",
    ],
    ids=repr,
)
def test_words_with_no_label(tmp_path, content):
    assert read_words(saved(tmp_path, content)) == BARE


@pytest.mark.parametrize(
    "template",
    [
        "{0}/{1}",
        "{0}，{1}",
        "{0}：{1}",
        "{0} {1}",
        "{0} {1} 12",
        "{1}\t{0}",
        "{1},{0}",
        "{1} {0}",
        "{2},{0},{1}",
        "{2}. {0}\t{1}",
    ],
)
@pytest.mark.parametrize("words", [LABELLED, IN_CHINESE], ids=["latin", "chinese"])
def test_words_with_labels(tmp_path, template, words):
    lines = [template.format(*entry, number) for number, entry in enumerate(words.items(), 1)]
    path = saved(tmp_path, "\n".join(lines))
    if template.startswith("{1}"):
        with pytest.raises(
            InputError, match=r"cannot tell whether '(西药|DRUG)' or '青霉素'.*--word-columns label,word"
        ):
            read_words(path)
        assert read_words(path, columns="label,word") == words
    elif words is IN_CHINESE:
        with pytest.raises(InputError, match="cannot tell whether 慢性病, 西药 are entity labels; give --word-tags"):
            read_words(path)
        assert read_words(path, tags="labels") == words and read_words(path, tags="pos") == BARE
    else:
        assert read_words(path) == words


@pytest.mark.parametrize(
    "content",
    [
        *(f"{header}\n青霉素,DRUG\n哮喘,DISEASE\n胰岛素,DRUG\n" for header in ["通用名称,分类", "Name,Type"]),
        "青霉素,#N/A,DRUG\n哮喘,约 12,DISEASE\n胰岛素,3,DRUG\n",
        "青霉素,2,DRUG\n哮喘,12,DISEASE\n胰岛素,3,DRUG\n合计,17,\n",
        "青霉素,DRUG\n哮喘，DISEASE\n胰岛素,DRUG\n",
        "青霉素 = DRUG\n哮喘 = DISEASE\n胰岛素 = DRUG\n",
        "| 词 | 标签 |\n|---|---|\n| 青霉素 | DRUG |\n| 哮喘 | DISEASE |\n| 胰岛素 | DRUG |\n",
        '类别,名称,说明\nDRUG,青霉素,"两\n行"\nDISEASE,哮喘,\nDRUG,胰岛素,无\n',
    ],
    ids=repr,
)
def test_headings_and_typed_layouts(tmp_path, content):
    assert read_words(saved(tmp_path, content)) == LABELLED


@pytest.mark.parametrize(
    "words",
    [
        ["TCP/IP", "I/O"],
        ["12:30", "14:00"],
        ["Mexico City", "Acme LLC", "苏州"],
        ["生产、销售假药罪", "盗窃罪", "抢劫罪"],
        ["三体：死神永生", "沙丘"],
    ],
)
def test_marks_inside_words_separate_nothing(tmp_path, words):
    assert read_words(saved(tmp_path, "\n".join(words))) == dict.fromkeys(words)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("A07,青霉素\nA08,哮喘\nA09,胰岛素\n", "skip,word"),
        *((mark.join(BARE), "words") for mark in [",", "，", "; ", " ", "\t"]),
    ],
)
def test_a_layout_that_would_be_a_guess_names_its_flag(tmp_path, content, columns):
    with pytest.raises(InputError, match="--word-columns"):
        read_words(saved(tmp_path, content))
    assert read_words(saved(tmp_path, content), columns=columns) == BARE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("叫法,归属\n青霉素,DRUG\n哮喘,DISEASE\n", ":1: .* may be a header"),
        ("DRUG：青霉素、胰岛素\nDISEASE：哮喘\n", "cannot tell whether 'DRUG'"),
        ("西药：青霉素、胰岛素\n", "cannot tell whether '西药'"),
    ],
)
def test_an_unknown_heading_becomes_no_word(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_words(saved(tmp_path, content))


def test_a_tagged_phrase_forces_none_of_its_words(tmp_path, caplog):
    path = saved(tmp_path, "春天/SEASON\n花/PLANT 开/v\n")
    assert read_words(path) == {"春天": "SEASON", "花": None, "开": None}
    assert "tagged phrases, whose words get no tag" in caplog.text


def test_hanlp_counts_add_up_under_the_commonest_part_of_speech(tmp_path):
    assert read_word_list(saved(tmp_path, "导演 v 2 nnt 9\n")) == [("导演", 11, "nnt")]


def test_flags_say_what_tags_and_columns_are(tmp_path, caplog):
    path = saved(tmp_path, "沈括 3 nr\n哮喘 DISEASE\n")
    assert read_words(path) == {"沈括": None, "哮喘": "DISEASE"}
    assert "left out (nr; --word-tags labels" in caplog.text
    assert read_words(path, tags="labels") == {"沈括": "nr", "哮喘": "DISEASE"}
    assert read_words(path, tags="pos") == {"沈括": None, "哮喘": None}
    table = saved(tmp_path, "青霉素,DRUG,抗生素\n哮喘,DISEASE,常见\n")
    with pytest.raises(InputError, match=r":1: .*--word-columns"):
        read_words(table)
    assert read_words(table, columns="word,label,skip") == {"青霉素": "DRUG", "哮喘": "DISEASE"}
    assert len(read_words(table, columns="words")) == 6
    with pytest.raises(InputError, match="--word-columns names each column"):
        read_words(table, columns="word,word")


def test_a_lexicon_keeps_parts_of_speech_and_no_labels(tmp_path, caplog):
    path = saved(tmp_path, "沈括 3 nr\n哮喘 DISEASE\n")
    assert build_lexicon(path).tag_names == ["nr"]
    assert "left out (DISEASE; --word-tags pos" in caplog.text
    assert build_lexicon(path, word_tags="pos").tag_names == ["DISEASE", "nr"]


def test_a_list_in_big5_needs_no_flag(tmp_path):
    words = {"張愛玲": "PER", "臺北車站": "LOC", "圖書館": "LOC"}
    assert read_words(saved(tmp_path, "\n".join(map("\t".join, words.items())).encode("big5"))) == words


def test_encoding_reaches_a_list(tmp_path):
    path = saved(tmp_path, "東京\tLOC\n".encode("shift_jis"))
    assert read_words(path, encoding="shift_jis") == {"東京": "LOC"}
    assert load_lexicon(path, "shift_jis").words == ["東京"]


@pytest.mark.parametrize("header", [[], [("名称", "标签")]])
def test_a_workbook(tmp_path, header):
    book = openpyxl.Workbook()
    for row in [*header, *LABELLED.items()]:
        book.active.append(row)
    book.save(tmp_path / "words.xlsx")
    assert read_words(tmp_path / "words.xlsx") == LABELLED
    assert load_lexicon(tmp_path / "words.xlsx").words == list(LABELLED)


def _tar(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("vectors.txt")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), mtime=0)


@pytest.mark.parametrize(
    ("pack", "name"),
    [
        (bz2.compress, "bunzip2"),
        (lzma.compress, "unxz"),
        (_tar, "tar archive"),
        (lambda _: struct.pack("<3i", 793712314, 12, 300), "fastText"),
        (lambda _: b"\x40\x15\0\0DCS\x01" + bytes(64), "Sogou"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, pack, name):
    path = saved(tmp_path, pack("1 2\n哮喘 0.5 1.5\n".encode()))
    for read in (read_words, load_lexicon, lambda path: build_lexicon(vectors=path)):
        with pytest.raises(InputError, match=name):
            read(path)


def test_the_first_label_wins(tmp_path, caplog):
    words = read_words(saved(tmp_path, "哮喘\n哮喘\tDISEASE\n哮喘\tDRUG\n胰岛素\tDRUG\n沈括\n"))
    assert words == {"哮喘": "DISEASE", "胰岛素": "DRUG", "沈括": None}
    assert "哮喘 is both DISEASE and DRUG" in caplog.text


@pytest.mark.parametrize("others", ["", "荣耀 90\n", "哮喘 DISEASE\n"])
def test_a_number_after_a_latin_word_may_be_a_part_of_it(tmp_path, others):
    with pytest.raises(InputError, match=r":1: cannot tell whether 20 is a count.*--word-columns"):
        read_words(saved(tmp_path, f"Mate 20\n{others}"))
    assert "Mate 20" in read_words(saved(tmp_path, f"Mate 20\n{others}"), columns="word")
    assert read_words(saved(tmp_path, "Mate 20 PRODUCT\n"), columns="word,label") == {"Mate 20": "PRODUCT"}
    assert read_words(saved(tmp_path, "Mate 20\n哮喘\tDISEASE\n")) == {"Mate 20": None, "哮喘": "DISEASE"}


def test_several_lists_add_up(tmp_path):
    paths = [saved(tmp_path, "哮喘\tDISEASE\n", "a"), saved(tmp_path, "沈括\n", "b")]
    assert read_words(paths) == {"哮喘": "DISEASE", "沈括": None}


def test_many_faults_are_counted(tmp_path, caplog):
    read_words(saved(tmp_path, "".join(f"哮喘\t{number}x\n" for number in range(50))))
    assert len(caplog.records) == 1 and ": 50 (first at line 1, 2, 3)" in caplog.text


@given(
    st.dictionaries(
        st.text("哮喘青霉素", min_size=2, max_size=5),
        st.sampled_from(["", "{0}{1}", "{0}n", "{0}{1}{0}eng", "{0}nrf{0}{1}", "{0}{1}{0}d", "{0}vn{0}{1}{0}v{0}2"]),
        min_size=1,
    ),
    st.sampled_from(" \t"),
    st.integers(0, 10**6),
)
def test_a_segmenters_dictionary_gives_its_words_and_no_label(tmp_path_factory, entries, mark, count):
    content = "".join(f"{word}{rest.format(mark, count)}\n" for word, rest in entries.items())
    assert read_words(saved(tmp_path_factory.getbasetemp(), content)) == dict.fromkeys(entries)
