"""Column files and word/tag lines."""

import pytest

from hf_lattice.io.errors import InputError

from .samples import BIO, SENTENCES, columns, problems, sentence, workbook


@pytest.mark.parametrize(
    "tags",
    [
        ["B-PER M-PER E-PER O B-LOC E-LOC", "O S-LOC S-LOC"],
        ["B-PER M-PER E-PER O B-LOC E-LOC", "O B-LOC B-LOC"],
        ["B-PER I-PER E-PER O B-LOC E-LOC", "O S-LOC S-LOC"],
        ["B-PER I-PER L-PER O B-LOC L-LOC", "O U-LOC U-LOC"],
        ["I-PER I-PER I-PER O I-LOC I-LOC", "O I-LOC B-LOC"],
        ["B_PER I_PER I_PER O B_LOC I_LOC", "O B_LOC B_LOC"],
        ["PER-B PER-I PER-I O LOC-B LOC-I", "O LOC-B LOC-B"],
        ["b-PER i-per i-PER o b-LOC i-LOC", "0 B-LOC B-LOC"],
    ],
)
def test_every_scheme_and_spelling_gives_the_same_entities(read, tags):
    assert read(columns(tags)).records == SENTENCES


@pytest.mark.parametrize(
    "text",
    [
        *(columns(row=f"{{token}}{gap}{{tag}}") for gap in (" ", "   ", ",", ";", "|", " \t", "\t\t")),
        columns(row="{token} {tag} "),
        columns(row='"{token}","{tag}"'),
        columns(row="{tag}\t{token}"),
        columns(row="{n}\t{token}\t{tag}\t-\t-"),
        columns(row="{token} NN B-NP {tag}"),
        columns(row="{token} {tag} S"),
        columns().rstrip("\n"),
        columns().replace("\n", "\r\r\n"),
        columns().replace("\n\n", "\n\t\n \n\n"),
        columns().replace("\n\n", "\n\n\ufeff"),
        "-DOCSTART- -X- -X- O\n\n" + columns(),
        "# sent_id = 1\n# 注释\n" + columns(),
        "Word\tTag\n" + columns(),
        "训练语料\n\n" + columns(),
        "训练语料,\n字,标签\n" + columns(row="{token},{tag}").replace("\n\n", "\n,\n"),
        "id,word,tag\n"
        + "".join(
            f"{n},{row}\n" for n, rows in enumerate(columns(row="{token},{tag}").split("\n\n")) for row in rows.split()
        ),
        workbook(data=[line.split() for line in columns().splitlines()]),
        "张三丰 B-PER\n在 O\n北 B-LOC\n京 I-LOC\n\n去 O\n沪 B-LOC\n杭 B-LOC\n",
        "语料;\n;\n文本;标签\n" + "".join(f"{r['text']};{tags}\n" for r, tags in zip(SENTENCES, BIO, strict=True)),
        f"张三丰在北京,{BIO[0]}\n去沪杭,{BIO[1]}\n".replace(" ", "\xa0"),
        "text,label\n" + "".join(f"{r['text']},{tags}\n" for r, tags in zip(SENTENCES, BIO, strict=True)),
        "".join(f"{' '.join(r['text'])}\t{tags}\n" for r, tags in zip(SENTENCES, BIO, strict=True)),
        "text_a\tlabel\n张三丰 在 北京\tB-PER O B-LOC\n去 沪 杭\tO B-LOC B-LOC\n".replace(" ", "\x02"),
        "张三丰/nr 在/o 北京/ns \n去/o 沪/ns 杭/ns\n",
        "张三丰/PER 在/O 北京/LOC\n\n去/O 沪/LOC 杭/LOC\n",
        "张三/B-PER 丰/I-PER 在/O 北京/B-LOC\n去/O 沪/B-LOC 杭/B-LOC\n",
        "19990101-01-001-001/m  张三丰/nr  在/p  [北/f  京/n]ns\n去/v  沪/ns  杭/ns\n",
    ],
    ids=lambda text: ascii(text[:24]) if isinstance(text, str) else "xlsx",
)
def test_layouts(read, text):
    assert read(text).records == SENTENCES


def test_weibo_tokens_lose_their_positions(read):
    text = "科0\tO\n310\tB-X\np10\tI-X\n"
    assert read(text).records == [sentence("科3p", (1, 3, "X"))]
    assert problems(read(text)) == {"token_positions": 3}
    assert read(text, token_positions=False).records[0]["text"].startswith("科0310")


def test_words_that_end_in_digits_keep_them(read):
    assert read("乘 O\nG20 B-X\n2024 O\n").records == [sentence("乘G202024", (1, 4, "X"))]


@pytest.mark.parametrize("gap", [" ", "\t", ","])
@pytest.mark.parametrize("token", [" ", "\u3000", "#", '"', ",", "[", "{", "O", "/", "\u2028"])
def test_any_character_can_be_a_token(read, gap, token):
    text = f"{token}{gap}O\n甲{gap}B-X\n{token}{gap}I-X\n\n{token}{gap}B-X"
    assert read(text).records == [sentence(f"{token}甲{token}", (1, 3, "X")), sentence(token, (0, 1, "X"))]


def test_latin_words_stay_apart_and_a_text_comment_restores_spaces(read):
    rows = "去 O\nNew B-LOC\nYork I-LOC\n"
    assert read(rows).records == [sentence("去New York", (1, 9, "LOC"))]
    assert read("# text = 去 New  York\n" + rows).records == [sentence("去 New  York", (2, 11, "LOC"))]


def test_an_orphan_run_opens_nothing_and_is_counted(read):
    text = columns(["I-PER I-PER I-PER O B-LOC I-LOC", "O B-LOC B-LOC"])
    corpus = read(text)
    assert corpus.records[0] == sentence("张三丰在北京", (4, 6, "LOC"))
    assert [(p.kind, p.count, p.lines) for p in corpus.problems] == [("illegal_tags", 1, [1])]
    assert read(text, scheme="iob1").records == SENTENCES


@pytest.mark.parametrize("prefix", ["I-", ""])
def test_a_corpus_in_io_keeps_its_entities(read, prefix):
    corpus = read(f"张 {prefix}PER\n三 {prefix}PER\n在 O\n京 {prefix}LOC\n")
    assert corpus.records == [sentence("张三在京", (0, 2, "PER"), (3, 4, "LOC"))]
    assert "scheme" in problems(corpus)


def test_unknown_tags(read):
    corpus = read(columns(["? I-PER ? O B-LOC I-LOC", "O B-LOC B-LOC"]))
    assert corpus.records == [
        sentence("张三丰在北京", (4, 6, "LOC"), unknown=[{"start": 0, "end": 3}]),
        {**SENTENCES[1], "unknown": []},
    ]
    assert not corpus.problems


def test_two_tag_columns_need_a_choice(read):
    text = columns(row="{token} B-X {tag}")
    with pytest.raises(InputError, match=r"columns 2 and 3 .*--columns"):
        read(text)
    assert read(text, columns="1,3").records == SENTENCES


def test_a_comma_token_before_several_tags_is_no_table_of_tag_lists(read):
    assert read("京 NR B-NP B-LOC\n, , O O\n").records == [sentence("京,", (0, 1, "LOC"))]


def test_numbered_tags(read):
    assert read("张 1\n三 2\n在 0\n", tag_names="O,B-PER,I-PER").records == [sentence("张三在", (0, 2, "PER"))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (columns().replace("在\tO", "在"), "corpus:4: expected 2 columns"),
        (columns().replace("在\tO", "在\tO\tO"), "corpus:4: expected 2 columns"),
        (columns().replace("在\tO", "在\tX-PER"), "corpus:4: 'X-PER' is not a tag"),
        (columns().replace("张\tB-PER", "张"), "corpus:1: expected 2 columns"),
        ("张三/nr 在/o 北京/ns\n去/o 上海 了/o\n", "corpus:2: expected word/tag, found '上海'"),
        (columns().replace("张\tB-PER", "张\tB-PER I-PER"), "corpus:1: 'B-PER I-PER' is not a tag"),
        ("张三\tB-PER I-PER\n北京市\tB-LOC I-LOC\n", "corpus:2: has 2 tags for 3 characters"),
        ("\n \n", "holds no sentences"),
    ],
)
def test_faults_name_their_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "line",
    [
        "王/nr 小五/nr 今天/t 在/p [杭州/ns 银行/n]nt 和/c 巴黎/ns",
        "19990101-01-001-001/m  王/nrf  小五/nrg  今天/t  在/p!1  [杭州/ns  银行{hang2}/n]nt  和/c  巴黎/ns",
        "王/nr1 小五/nr2 今天/t 在/p [[杭/ns 州/n]/ns 银行/nis]/ntcb 和/cc 巴黎/nsf",
        "[王/nr 小五/nr]/nr 今天/t 在/p 杭州银行/ntc 和/c 巴黎/ns",
        "王小五/nh 今天/nt 在/p 杭州银行/ni 和/c 巴黎/ns",
        "王小五_np 今天_t 在_p 杭州银行_ni 和_c 巴黎_ns",
        "王小五/PER 今天/t 在/p 杭州银行/ORG 和/c 巴黎/LOC",
        "王小五/nrfg 今天/t 在/p 杭州银行/nt 和/c 巴黎/ns",
    ],
    ids=["1998", "1998 revised", "hanlp", "2014", "ltp", "thulac", "lac", "jieba"],
)
def test_each_set_of_parts_of_speech(read, line):
    inner = [(6, 7, "LOC")] * ("[杭/" in line) + [(6, 8, "LOC")] * ("[杭" in line)
    expected = sentence("王小五今天在杭州银行和巴黎", (0, 3, "PER"), *inner, (6, 10, "ORG"), (11, 13, "LOC"))
    assert read(line).records == [expected]


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("王/nr 五/nr 欧阳/nr 修/nr 来/v", ["王五", "欧阳修"]),
        ("张三/nr 李四/nr 来/v", ["张三", "李四"]),
        ("19990101-01-001-001/m 田中/nr 太郎/nr 来/v", ["田中太郎"]),
        ("[王/nr 五/nr 基金会/n]nt 在/p", ["王五", "王五基金会"]),
        ("王/nr 李/nr 两家/o", ["王", "李"]),
    ],
)
def test_only_a_surname_and_a_given_name_are_joined(read, line, names):
    [record] = read(line).records
    assert [record["text"][entity["start"] : entity["end"]] for entity in record["entities"]] == names


def test_a_treebank_is_no_entity_corpus(read):
    with pytest.raises(InputError, match="parts of speech"):
        read("王五_NR 今天_NT 来_VV")
    assert "parts_of_speech" in problems(read("王 B-NR\n五 E-NR\n来 S-VV\n。 S-PU\n"))


def test_a_file_with_no_blank_lines_is_cut_at_sentence_ends_outside_entities(read):
    rows = "看 O\n雅 B-X\n虎 I-X\n！ I-X\n网 I-X\n。 O\n” O\n"
    corpus = read(rows * 20)
    assert corpus.records == [sentence("看雅虎！网。”", (1, 5, "X"))] * 20
    assert problems(corpus) == {"no_blank_lines": 20}
    assert len(read(rows * 20, split_sentences=False).records) == len(read(rows * 20 + "\n").records) == 1
    assert len(read(rows * 2, split_sentences=True).records) == 2


def test_whole_sentences_as_tokens_warn(read):
    [problem] = read("-DOCSTART- -X- O\n他去年在杭州买了一套房子 -X- _ B-LOC\n。 -X- _ O\n").problems
    assert "one token" in problem.message and "JSON export" in problem.message


@pytest.mark.parametrize(
    "table", [columns(), "\n字\t标签\n" + columns(), f"张三丰在北京\t{BIO[0]}\n去沪杭\t{BIO[1]}\n"], ids=len
)
def test_a_title_of_twenty_lines(read, table):
    corpus = read("训练语料\n" * 20 + table)
    assert (corpus.records, problems(corpus)) == (SENTENCES, {"title": 20})
