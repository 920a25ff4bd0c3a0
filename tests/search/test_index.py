import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_lattice import Matcher, SearchIndex
from hf_lattice.corpora.faq_entries import Entry, as_entries
from hf_lattice.runtime.locating import BUNDLED
from hf_lattice.search import storage
from hf_lattice.search.changes import with_entries
from hf_lattice.search.embedder import MatcherVectors
from tests.runtime.conftest import close_to
from tests.search.conftest import FAQ, ids

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def embedded(monkeypatch):
    """The texts that a matcher embeds for an index."""
    texts, embed = [], MatcherVectors.__call__

    def record(self, batch, *, queries=False):
        texts.extend(() if queries else batch)
        return embed(self, batch)

    monkeypatch.setattr(MatcherVectors, "__call__", record)
    return texts


def test_each_entry_comes_once_with_its_id_and_answer():
    index = SearchIndex.build(FAQ)
    best, *rest = index.search("如何还钱呢", threshold=0)
    assert 1 > best.pop("score") > rest[0]["score"] > 0 and sorted(ids(rest)) == [0, 7]
    assert best == {"id": "repay", "text": "怎么还款", "matched": "如何还钱", "answer": "见账单页"}
    assert index.search("忘记密码怎么办", top=1) == [{"id": 0, "text": "忘记密码怎么办", "score": 1}]
    assert ids(index.search(" 怎麼還款？", threshold=1)) == ["repay"]
    assert index.search(["", " ", "😀\ud800"]) == [[], [], []] and index.search([]) == []


def test_a_score_is_the_matchers_whatever_else_is_in_the_index():
    score = Matcher()("密码忘了", "忘记密码怎么办")["score"]
    for others in ([], ["怎么改密码", "密码是多少"]):
        results = SearchIndex.build(["忘记密码怎么办", *others]).search("密码忘了", threshold=0)
        assert [result["score"] for result in results if result["id"] == 0] == close_to([score])


def test_adding_and_removing_equal_building_anew_and_embed_each_text_once(embedded):
    index = SearchIndex.build([])
    assert index.search("怎么还款") == []
    assert index.add([*FAQ, "天气"]) == ["repay", 7, 0, 1]
    index.remove("1")
    assert index.add(["天气"]) == [2] and embedded[5:] == ["天气", "天气"]
    index.remove(2)
    assert index.search("怎么", threshold=0) == close_to(SearchIndex.build(FAQ).search("怎么", threshold=0))
    with pytest.raises(ValueError, match="already has the id 7"):
        index.add([{"id": "7", "text": "额度"}])
    with pytest.raises(ValueError, match="no entry with the id 'x'"):
        index.remove([7, "x"])
    index.add([{"id": 7, "text": "额度"}], replace=True)
    assert len(index) == 3 and index.search("额度", top=1) == [{"id": 7, "text": "额度", "score": 1}]


def test_an_entry_with_no_id_is_known_by_its_question():
    index, changed = SearchIndex.build(FAQ), [{"text": "怎麼提高額度？", "answer": "多用"}]
    with pytest.raises(ValueError, match=r"already has the id 7, for '怎么提高额度'.*--overwrite"):
        index.add(changed)
    assert index.add(changed, replace=True) == [7] and index.entries[1] == (7, ("怎麼提高額度？",), "多用")
    assert index.add(["忘记密码怎么办", "忘记密码怎么办？"]) == [0, 1] and len(index) == 4


ENTRIES = st.lists(
    st.builds(
        Entry,
        st.none() | st.integers(0, 3),
        st.sampled_from([("甲",), ("甲？",), ("乙",), ("乙", "丙")]),
        st.sampled_from([None, "是", "否"]),
    ),
    max_size=4,
    unique_by=lambda entry: object() if entry.id is None else entry.id,
)


@settings(max_examples=300)
@given(ENTRIES, ENTRIES)
def test_adding_the_same_entries_again_changes_nothing(first, second):
    entries, _, next_id = with_entries([], first, 0, False)
    entries, given_ids, next_id = with_entries(entries, second, next_id, True)
    assert [entry[1:] for id in given_ids for entry in entries if entry.id == id] == [entry[1:] for entry in second]
    again, _, same_next_id = with_entries(entries, second, next_id, False)
    assert (again, same_next_id) == (entries, next_id)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (["好", " "], "item 1 has an empty text"),
        ([None], "must be a str or a dict"),
        ([{"text": "好", "anwser": "是"}], "has the keys"),
        ([{"id": 1, "text": "好"}, {"id": "1", "text": "坏"}], "two entries have the id"),
    ],
)
def test_bad_items_are_named(items, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SearchIndex.build(items)


def test_searches_go_on_while_other_threads_change_the_index():
    index = SearchIndex.build(FAQ)

    def work(number):
        (added,) = index.add([f"天气{number}"])
        found = ids(index.search(f"天气{number}", top=1))
        index.remove(added)
        return added, found

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(24)))
    assert all(found == [added] for added, found in results) and len(dict(results)) == 24 and len(index) == 3


def test_a_saved_or_pickled_index_is_the_same_and_embeds_nothing(tmp_path, embedded):
    index = SearchIndex.build([*FAQ, "还\ud800款"])
    index.save(tmp_path)
    pickled, count = pickle.dumps(index), len(embedded)
    for copy in (SearchIndex.load(tmp_path), pickle.loads(pickled)):
        assert copy.search("如何还款", threshold=0) == index.search("如何还款", threshold=0)
    assert len(pickled) < 10_000 and len(embedded) == count
    with pytest.raises(ValueError, match="already holds an index"):
        index.save(tmp_path)


def test_a_save_does_not_undo_another_and_a_reader_sees_it(tmp_path):
    built = SearchIndex.build(FAQ)
    built.save(tmp_path)
    first, second = SearchIndex.load(tmp_path), SearchIndex.load(tmp_path)
    assert second.reloaded() is second and built.reloaded() is built
    for id in (7, 0):
        first.remove(id)
        first.save(tmp_path, overwrite=True)
    for stale in (built, second, pickle.loads(pickle.dumps(second))):
        with pytest.raises(ValueError, match="was changed since this copy was loaded or saved"):
            stale.save(tmp_path, overwrite=True)
    assert first.reloaded() is first and second.reloaded().entries == first.entries == as_entries(FAQ[:1])
    SearchIndex.build(["天气"]).save(tmp_path, overwrite=True)
    (tmp_path / storage.INDEX_FILE).unlink()
    with pytest.raises(ValueError, match="is not a folder that holds"):
        first.reloaded()


def test_a_damaged_or_newer_index_is_refused(tmp_path, monkeypatch):
    file = tmp_path / storage.INDEX_FILE
    SearchIndex.build(FAQ).save(tmp_path)
    whole = file.read_bytes()
    for content, message in ((whole[:-9], "cut short"), (whole.replace(b"repay", b"repaz"), "checksum")):
        file.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            SearchIndex.load(tmp_path)
    file.write_bytes(whole)
    monkeypatch.setattr(storage, "INDEX_FORMAT", 0)
    with pytest.raises(ValueError, match="upgrade hf-lattice"):
        SearchIndex.load(tmp_path)


def test_format_1_opens_whole(tmp_path):
    """The first fixture was built with a word table of the tests, and the second with the bundled one."""

    def shown(result):
        return result["text"], result["id"], result.get("answer")

    index = SearchIndex.load(FIXTURES / "index-1")
    assert index.entries == SearchIndex.build(FAQ).entries
    for query, results in json.loads((FIXTURES / "index-1" / "expected.json").read_text("utf-8")).items():
        assert sorted(map(shown, index.search(query, threshold=0))) == sorted(map(shown, results))
    index = SearchIndex.load(shutil.copytree(FIXTURES / "index-aab0746", tmp_path / "index"))
    plain = [(1, ("忘记密码怎么办",), None), (2, ("C++课程多少钱",), None), (3, ("C#课程多少钱",), None)]
    assert index.entries == [*as_entries(FAQ[:2]), *plain] and ids(index.search("c#课程多少钱", threshold=1)) == [3]
    assert index.add(["天气"]) == [5]
    index.save(tmp_path / "index", overwrite=True)
    assert SearchIndex.load(tmp_path / "index").entries == index.entries


def test_search_needs_no_torch():
    program = f"""
import sys
from hf_lattice import SearchIndex
for model in (None, {str(FIXTURES / "exports-1" / "gmn")!r}):
    assert SearchIndex.build(["a"], model=model).search("b", threshold=0)
assert not {{"torch", "transformers", "datasets", "sklearn", "scipy"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_other_weights_in_the_same_folder_embed_the_texts_again(tmp_path, embedded, caplog):
    (tmp_path / "base").symlink_to(BUNDLED / "base")
    layers = shutil.copytree(BUNDLED / "starter-matcher", tmp_path / "model") / "layers.safetensors"
    SearchIndex.build(["怎么还款"], model=layers.parent).save(tmp_path / "index")
    SearchIndex.load(tmp_path / "index", model="starter-matcher")
    assert embedded == ["怎么还款"]
    content = bytearray(layers.read_bytes())
    content[-2] ^= 1
    layers.write_bytes(content)
    SearchIndex.load(tmp_path / "index").add(["天气"])
    assert embedded == ["怎么还款", "怎么还款", "天气"] and "built with other weights" in caplog.text


def test_a_matcher_with_no_sentence_vector_shares_the_score_as_its_config_says(tmp_path):
    model = shutil.copytree(FIXTURES / "exports-1" / "gmn", tmp_path / "old" / "model")
    config, texts = json.loads((model / "config.json").read_text("utf-8")), ["如何还钱", "离开北京机场了怎么还款"]

    def scores(weight, threshold=None):
        (model / "config.json").write_text(
            json.dumps(config | {"search_weight": weight, "search_threshold": threshold})
        )
        return {result["id"]: result["score"] for result in SearchIndex.build(texts, model=model).search("怎么还款")}

    own, plain = [result["score"] for result in Matcher(model)([("怎么还款", text) for text in texts])], scores(0)
    mixed = {id: 0.2 * plain[id] + 0.8 * own[id] for id in (0, 1)}
    assert scores(0.8) == close_to(mixed) and plain[1] > plain[0]
    assert list(scores(0.8, np.mean([*mixed.values()]))) == [max(mixed, key=mixed.get)]
    SearchIndex.build(texts, model=model).save(tmp_path / "old" / "index")
    index = SearchIndex.load((tmp_path / "old").rename(tmp_path / "new") / "index")
    assert index.search("如何还钱")[0]["score"] == 1 and index.matcher.name == str(tmp_path / "new" / "model")
    shutil.rmtree(tmp_path / "new" / "model")
    with pytest.raises(ValueError, match="no longer there; name it with --model"):
        SearchIndex.load(tmp_path / "new" / "index")


def test_a_passage_is_found_by_words_far_from_its_start():
    filler = "本公司依照有关法律法规的规定为用户提供各项服务，并不断改进。" * 30
    index = SearchIndex.build(
        [f"{filler}{end}" for end in ("宠物托运需要检疫证明。", "儿童票按身高收费。", "行李限重二十公斤。")]
    )
    assert [ids(found) for found in index.search(["儿童票怎么收费", "托运宠物"], top=1, threshold=0)] == [[1], [0]]
