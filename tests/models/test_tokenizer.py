import pytest
from datasets.fingerprint import Hasher
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice import LatticeTokenizer, Lexicon
from tests.tiny import CHARACTERS, WORDS, tiny_lexicon

pytestmark = pytest.mark.oldest
TOKENIZER = LatticeTokenizer(tiny_lexicon(), CHARACTERS)
TEXTS = st.lists(st.sampled_from([*WORDS, *"哈在 \t\r\n\x00😀𠮷\u200b\ud800İＡ，", "[SEP]", "[PAD]"]), max_size=8).map(
    "".join
)


def words_of(encoded, tokenizer=TOKENIZER):
    return [
        (at, "".join(tokenizer.convert_ids_to_tokens(encoded["input_ids"][at : at + length])))
        for at, lengths in enumerate(encoded["lattice_lengths"])
        for length in lengths
        if length
    ]


def test_figure_1():
    expected = [(1, "希尔"), (1, "希尔顿"), (4, "离开"), (6, "北京"), (6, "北京机场"), (8, "机场")]
    assert words_of(TOKENIZER("希尔顿离开北京机场了")) == expected


@given(TEXTS)
def test_each_character_has_one_position(text):
    encoded = TOKENIZER(text, return_offsets_mapping=True)
    assert encoded["offset_mapping"][1:-1] == [(at, at + 1) for at in range(len(text))]
    assert not {0, 2, 3} & set(encoded["input_ids"][1:-1])


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4), st.booleans())
def test_the_fast_path_and_late_padding_equal_the_call(pairs, paired):
    rows = [pair if paired else pair[:1] for pair in pairs]
    sides = [list(side) for side in zip(*rows, strict=True)]
    called = dict(TOKENIZER(*sides, padding=True))
    assert {name: array.tolist() for name, array in TOKENIZER.encode_rows(rows).items()} == called
    assert dict(TOKENIZER.pad([TOKENIZER(*row) for row in rows])) == called


@given(st.lists(TEXTS, min_size=1, max_size=3), st.integers(5, 12), st.sampled_from(["raw", "split", "pair"]))
def test_a_window_holds_exactly_the_words_inside_it(texts, size, form):
    options = {"truncation": True, "max_length": size, "stride": 1, "return_overflowing_tokens": True}
    if form == "pair":
        options |= {"text_pair": texts, "truncation": "only_second", "max_length": size + 3}
    given_texts = {"raw": texts, "split": [[text[:3], text[3:]] for text in texts], "pair": ["北京"] * len(texts)}[form]
    encoded = TOKENIZER(given_texts, is_split_into_words=form == "split", **options)
    for ids, lengths in zip(encoded["input_ids"], encoded["lattice_lengths"], strict=True):
        shown = "".join(token if len(token) == 1 else "|" for token in TOKENIZER.convert_ids_to_tokens(ids))
        expected = [(start, shown[start:end]) for start, end, _ in TOKENIZER.lexicon.find(shown)]
        assert words_of({"input_ids": ids, "lattice_lengths": lengths}) == expected


def test_no_word_crosses_texts():
    assert words_of(TOKENIZER("在北", "京了", add_special_tokens=False)) == []
    assert not TOKENIZER(["在北", "京了"], add_special_tokens=False, return_tensors="pt")["lattice_ids"].any()
    assert words_of(TOKENIZER("了", "北京", add_special_tokens=False)) == [(1, "北京")]


def test_split_characters_keep_their_word_ids():
    encoded = TOKENIZER(["在", " ", "北", "京"], is_split_into_words=True)
    assert encoded.word_ids() == [None, 0, 1, 2, 3, None] and words_of(encoded) == [(3, "北京")]


def test_empty_inputs_and_one_tensor():
    assert TOKENIZER([])["input_ids"] == [] and TOKENIZER("")["input_ids"] == [2, 3]
    assert TOKENIZER("北京", return_tensors="pt")["lattice_ids"].shape == (1, 4, 2)
    assert TOKENIZER.decode(TOKENIZER.encode("在 北京"), skip_special_tokens=True) == "在 北京"


def test_left_padding_and_long_tokens_are_refused():
    with pytest.raises(ValueError, match="right only"):
        TOKENIZER(["北", "北京"], padding=True, padding_side="left")
    with pytest.raises(ValueError, match="use add_words"):
        TOKENIZER.add_tokens(["北京"])


def test_use_does_not_change_the_fingerprint():
    tokenizer = LatticeTokenizer(tiny_lexicon(), CHARACTERS)
    before = Hasher.hash(tokenizer)
    tokenizer(["北京机场"], padding=True, truncation=True, max_length=4)
    tokenizer.encode_rows([("北京",)])
    assert Hasher.hash(tokenizer) == before
    tokenizer.add_words(["张三"])
    assert Hasher.hash(tokenizer) != before


def test_added_words_enter_the_lattice_and_survive_saving(tmp_path):
    tokenizer = LatticeTokenizer(Lexicon(["南北"]), "南北高架", entity_types=["LOC"])
    assert tokenizer.add_words(["南北高架", "南北"]) == 2 and tokenizer.add_words("南北") == 0
    assert tokenizer.add_words("南北高架", label="LOC") == 1
    tokenizer.save_pretrained(tmp_path)
    encoded = LatticeTokenizer.from_pretrained(tmp_path)("南北高架😀")
    assert encoded == tokenizer("南北高架😀") and encoded["input_ids"][5] == tokenizer.unk_token_id
    assert (encoded["lattice_ids"][1], encoded["lattice_lengths"][1]) == ([2, 1], [2, 4])
    assert encoded["forced_tags"] == [0, 2, 3, 3, 4, 0, 0]


def test_labelled_words_keep_their_digits_and_latin_bounds():
    tokenizer = LatticeTokenizer(Lexicon(), "")
    tokenizer.add_words(["A380", "AI", "沪", "沪宁线"], label="X")
    assert tokenizer.text_encoder.snapshot().entities("ａ380，A320，MAIL，ai沪宁线沪") == [
        (0, 4, "X"),
        (15, 17, "X"),
        (17, 20, "X"),
        (20, 21, "X"),
    ]


@pytest.mark.parametrize("names", [["jieba"], ["jieba", "thulac"]])
def test_segmenters_give_the_union_of_their_paths(names):
    for name in names:
        pytest.importorskip(name)
    text = "南京市长江大桥 在北京"
    paths = [
        set(words_of(own(text), own))
        for own in (LatticeTokenizer(tiny_lexicon(), text, segmenters=[name]) for name in names)
    ]
    for path in paths:
        assert "".join(word for _, word in sorted(path)) == text
    tokenizer = LatticeTokenizer(tiny_lexicon(), text, segmenters=names)
    assert sorted(words_of(tokenizer(text), tokenizer)) == sorted(set().union(*paths))
    assert (4, "长江大桥") in paths[0] and tokenizer(text)["lattice_ids"][10][0] == WORDS.index("北京") + 2


@pytest.mark.parametrize(
    ("name", "value"), [("lexicon", Lexicon()), ("fold_digits", True), ("segmenters", ["jieba"])], ids=str
)
def test_a_setting_takes_effect_is_saved_and_cannot_be_assigned(name, value, tmp_path):
    text = "南京市长江大桥2018"
    plain = LatticeTokenizer(tiny_lexicon(), text)
    tokenizer = LatticeTokenizer(**{"lexicon": tiny_lexicon(), "vocab": plain.get_vocab(), name: value})
    tokenizer.save_pretrained(tmp_path)
    assert plain(text) != tokenizer(text) == LatticeTokenizer.from_pretrained(tmp_path)(text)
    assert {field: rows[0].tolist() for field, rows in tokenizer.encode_rows([[text]]).items()} == dict(tokenizer(text))
    with pytest.raises(AttributeError, match=name):
        setattr(plain, name, value)


def test_an_unknown_segmenter_is_refused():
    with pytest.raises(ValueError, match="unknown segmenter"):
        LatticeTokenizer(tiny_lexicon(), segmenters=["jeiba"])


def test_a_missing_segmenter_is_named(monkeypatch):
    from hf_lattice.models import text_segmenters as segmenters

    monkeypatch.setitem(segmenters.SEGMENTERS, "absent_segmenter", None.__class__)
    with pytest.raises(ImportError, match="pip install absent_segmenter"):
        LatticeTokenizer(Lexicon(), "", segmenters=["absent_segmenter"])("北京")
