import logging

import pytest
from huggingface_hub import InferenceClient

from hf_lattice import Matcher, SearchIndex, Tagger, load_pipeline
from hf_lattice.serve.limits import Limits
from tests.runtime.conftest import close_to

TEXTS = ["希尔顿离开北京机场了", "", "😀张三在北京工作"]


@pytest.fixture(scope="module")
def model(tagger):
    return Tagger(tagger)


def test_hugging_faces_client_gets_the_pipelines_entities(serving, model, tagger):
    client = InferenceClient(str(serving(model, token="open").base_url), token="open")
    found = client.token_classification(TEXTS[0])
    assert [entity.word for entity in found] == ["希尔顿", "北京机场"]
    expected = load_pipeline(tagger)(TEXTS[0])
    assert [{key: entity[key] for key in expected[0]} for entity in found] == close_to(expected)
    kept = client.token_classification(TEXTS[0], aggregation_strategy="simple", ignore_labels=["PER"])
    assert [entity.entity_group for entity in kept] == ["LOC"]


def test_a_list_of_texts_gives_a_list_for_each(serving, model):
    client = serving(model)
    assert client.post("/tag", json={"texts": TEXTS}).json() == {"results": close_to(model(TEXTS))}
    assert [len(entities) for entities in client.post("/", json={"inputs": TEXTS}).json()] == [2, 0, 2]
    assert client.post("/tag", json={"texts": TEXTS, "entity_bias": -50}).json() == {"results": [[], [], []]}
    assert client.post("/tag", json={"texts": []}).json() == {"results": []}


def test_a_matcher_and_an_index_are_served_together(serving, matcher):
    own, index = Matcher(matcher), SearchIndex.build([{"id": "a", "text": "怎么还款", "answer": "扫码"}, "天气"])
    client, pairs = serving(own, index), [["怎么还款", "如何还钱"], ["今天天气很好", "如何还钱"]]
    assert client.post("/match", json={"pairs": pairs}).json() == {"results": close_to(own(pairs))}
    inputs = [{"text": first, "text_pair": second} for first, second in pairs]
    assert client.post("/", json={"inputs": inputs}).json() == close_to(load_pipeline(matcher)(inputs))
    scores = InferenceClient(str(client.base_url)).sentence_similarity("如何还钱", ["怎么还款", "今天天气很好"])
    assert scores == close_to(
        [result["score"] for result in own.pair_similarities([("如何还钱", "怎么还款"), ("如何还钱", "今天天气很好")])]
    )
    found = client.post("/search", json={"queries": ["如何还款"], "top": 1}).json()["results"]
    assert found == close_to(index.search(["如何还款"], top=1)) and found[0][0]["answer"] == "扫码"
    assert client.get("/health").json() == {"status": "ok", "routes": ["/", "/match", "/search"]}
    refused = client.post("/match", json={"pairs": [["怎么还款", " "]]})
    assert refused.status_code == 422 and "is empty" in refused.json()["error"]


def test_each_bad_request_is_told_its_cause(serving, model):
    client = serving(model, limits=Limits(max_body_bytes=200, max_texts=2))
    for path, body, status, cause in [
        ("/tag", b'{"texts": ["a"', 400, "line 1 column 14"),
        ("/tag", b"", 400, "Invalid JSON"),
        ("/tag", '{"texts": ["北京"]}'.encode("gbk"), 400, "Invalid JSON"),
        ("/tag", b'{"texts": ["\\ud800"]}', 400, "Invalid JSON"),
        ("/tag", b'{"texts": "a"}', 422, "texts: Input should be a valid array"),
        ("/tag", b'{"texts": [1]}', 422, "texts.0: Input should be a valid string"),
        ("/tag", b'{"text": ["a"]}', 422, "text: Extra inputs are not permitted"),
        ("/tag", b'{"texts": ["a"], "entity_bias": NaN}', 422, "entity_bias: Input should be a finite number"),
        ("/", b'{"inputs": "a", "parameters": {"stride": 3}}', 422, "parameters.stride"),
        ("/tag", b'{"texts": ["a", "b", "c"]}', 413, "3 items, and the limit is 2"),
        ("/tag", b" " * 201, 413, "limit of 200 bytes"),
        ("/tag", iter([b" " * 150] * 2), 413, "limit of 200 bytes"),
        ("/match", b"{}", 404, "takes POST at /, /tag"),
    ]:
        response = client.post(path, content=body)
        assert (response.status_code, cause in response.json()["error"]) == (status, True), response.text
    assert client.post("/tag", content=b'\xef\xbb\xbf{"texts": [""]}').json() == {"results": [[]]}


def test_a_token_guards_every_post(serving, model):
    client = serving(model, token="open")
    for header, status in [(b"", 401), (b"Bearer shut", 401), ("Bearer 开".encode(), 401), (b"bearer open", 200)]:
        for path, body in (("/", {"inputs": "a"}), ("/tag", {"texts": ["a"]})):
            assert client.post(path, json=body, headers={b"Authorization": header}).status_code == status
    assert client.get("/health").status_code == 200


def test_the_schema_describes_each_body(serving, model):
    schema = serving(model).get("/openapi.json").json()
    for path, field in (("/", "inputs"), ("/tag", "texts")):
        reference = schema["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        assert schema["components"]["schemas"][reference.rpartition("/")[2]]["required"] == [field]


def test_a_failure_is_logged_without_the_text(serving, model, monkeypatch, caplog):
    def fail(self, texts, **options):
        raise RuntimeError(texts[0])

    monkeypatch.setattr(Tagger, "__call__", fail)
    with caplog.at_level(logging.DEBUG, "hf_lattice"):
        response = serving(model).post("/tag", json={"texts": [TEXTS[0]]})
    assert response.status_code == 500 and "RuntimeError" in caplog.text and TEXTS[0] not in caplog.text
