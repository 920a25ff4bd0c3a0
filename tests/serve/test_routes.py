import logging
import shutil

import pytest
from huggingface_hub import InferenceClient
from prometheus_client.parser import text_string_to_metric_families
from pydantic import TypeAdapter

from hf_lattice import Masker, Matcher, SearchIndex, Tagger, load_pipeline
from hf_lattice.cli.main import main
from hf_lattice.runtime import predictor
from hf_lattice.serve.limits import Limits
from hf_lattice.serve.schemas import Masked, Results
from tests.runtime.conftest import close_to

TEXTS = ["希尔顿离开北京机场了", "", "😀张三在北京工作"]
BUNDLED_REQUESTS = [
    ("/tag", {"texts": ["北京"]}),
    ("/v1/rerank", {"query": "还款", "documents": ["还钱"]}),
    ("/mask", {"texts": ["北京"]}),
]


@pytest.fixture(scope="module")
def model(tagger):
    return Tagger(tagger)


def test_hugging_faces_client_gets_the_pipelines_entities(serving, model, tagger):
    client = InferenceClient(str(serving(model, token="open").base_url), token="open")
    found = client.token_classification(TEXTS[0])
    assert [entity.word for entity in found] == ["希尔顿", "北京机场"]
    expected = load_pipeline(tagger)(TEXTS[0])
    assert [{key: entity[key] for key in expected[0]} for entity in found] == close_to(expected)
    kept = client.token_classification(TEXTS[0], aggregation_strategy="simple", ignore_labels=["PER"], stride=8)
    assert [entity.entity_group for entity in kept] == ["LOC"]


def test_a_list_of_texts_gives_a_list_for_each(serving, model):
    client = serving(model)
    assert client.post("/tag", json={"texts": TEXTS}).json() == {"results": close_to(model(TEXTS))}
    assert [len(entities) for entities in client.post("/", json={"inputs": TEXTS}).json()] == [2, 0, 2]
    assert client.post("/tag", json={"texts": TEXTS, "entity_bias": -50}).json() == {"results": [[], [], []]}
    assert client.post("/tag", json={"texts": []}).json() == {"results": []}


def test_a_matcher_answers_as_its_pipeline_and_the_hosted_service_do(serving, matcher):
    own, pipe = Matcher(matcher), load_pipeline(matcher)
    client, pairs = serving(own), [["怎么还款", "如何还钱"], ["今天天气很好", "如何还钱"]]
    assert client.post("/match", json={"pairs": pairs}).json() == {"results": close_to(own(pairs))}
    inputs = [{"text": first, "text_pair": second} for first, second in pairs]
    for parameters in ({}, {"top_k": 2}, {"top_k": None, "function_to_apply": "none"}, {"threshold": 1.0}):
        found = client.post("/", json={"inputs": inputs, "parameters": parameters}).json()
        assert found == close_to(pipe(inputs, **parameters))
    hosted = InferenceClient(str(client.base_url))
    for top_k in (None, 1):
        found = [{"label": own.label, "score": own.score} for own in hosted.text_classification(inputs[1], top_k=top_k)]
        assert found == close_to(pipe(inputs, top_k=top_k)[1])
    scores = hosted.sentence_similarity("如何还钱", ["怎么还款", "今天天气很好"])
    assert scores == close_to([result["score"] for result in own.pair_similarities(pair[::-1] for pair in pairs)])
    assert "classifies pairs" in client.post("/", json={"inputs": "怎么还款"}).json()["error"]
    refused = client.post("/match", json={"pairs": [["怎么还款", " "]]})
    assert refused.status_code == 422 and "is empty" in refused.json()["error"]


def test_rerank_takes_coheres_and_jinas_form(serving, matcher):
    own, texts = Matcher(matcher), ["今天天气很好", " ", "如何还钱", "北京" * 200]
    client = serving(own)
    body = {"model": "any", "query": "怎么还款", "documents": [*texts[:3], {"text": texts[3]}], "top_n": None}
    results = client.post("/v1/rerank", json=body).json()["results"]
    expected = [(result["text"], result["score"]) for result in own.rank("怎么还款", [texts[0], *texts[2:]])]
    assert [texts[result["index"]] for result in results] == [text for text, _ in expected] + [" "]
    assert [result["relevance_score"] for result in results] == close_to([score for _, score in expected] + [0.0])
    assert all(result["document"] == {"text": texts[result["index"]]} for result in results)
    assert [result["index"] for result in results if result.get("truncated")] == [3]
    best = client.post("/v1/rerank", json=body | {"top_n": 1, "return_documents": False}).json()["results"]
    assert best == [{"index": results[0]["index"], "relevance_score": close_to(results[0]["relevance_score"])}]
    assert client.post("/v1/rerank", json=body | {"documents": []}).json()["results"] == []


def test_with_no_model_each_bundled_one_is_loaded_at_its_first_use(serving, monkeypatch):
    opened, open_backend = [], predictor.open_backend
    monkeypatch.setattr(predictor, "open_backend", lambda *given: opened.append(1) or open_backend(*given))
    client = serving()
    names = {"tagger": "starter", "matcher": "starter-matcher", "masker": "starter"}
    assert client.get("/health").json()["models"] == names
    assert client.head("/health").status_code == 200 and not opened
    for count, (path, body) in enumerate(BUNDLED_REQUESTS, 1):
        assert [client.post(path, json=body).status_code for _ in range(2)] == [200, 200] and len(opened) == count
    assert client.post("/", json={"inputs": "鲁迅生于绍兴"}).json()[0]["word"] == "鲁迅"
    assert client.post("/", json={"inputs": {"text": "还款", "text_pair": "还款"}}).json()[0][0]["score"] > 0.5


def test_a_masked_response_holds_no_original_value_and_each_text_counts_from_one(serving):
    client = serving(words={"天枢计划": None}, patterns={"ORDER": r"DD\d+"})
    response = client.post("/mask", json={"texts": ["张三的电话是13800138000", "李明负责天枢计划和DD42"]})
    masked = ["[PER_1]的电话是[PHONE_1]", "[PER_1]负责[WORD_1]和[ORDER_1]"]
    assert [result["text"] for result in response.json()["results"]] == masked
    TypeAdapter(Results[Masked]).validate_json(response.text)
    assert not [value for value in ("张三", "13800138000", "李明", "天枢", "DD42") if value in response.text]


def test_a_masker_can_be_given(serving):
    response = serving([Masker(labels=["PHONE"])]).post("/mask", json={"texts": ["张三的电话是13800138000"]})
    assert response.json()["results"][0]["text"] == "张三的电话是[PHONE_1]"


def test_an_index_is_served_as_it_is_on_disk(serving, tmp_path, caplog):
    def answers():
        body = {"queries": ["怎么还款"], "threshold": 0}
        return [hit["answer"] for hit in client.post("/search", json=body).json()["results"][0]]

    entries = [{"id": "a", "text": "怎么还款", "answer": "扫码"}, {"id": "b", "text": "还款日", "answer": "十号"}]
    SearchIndex.build(entries).save(tmp_path / "index")
    client = serving(None, SearchIndex.load(tmp_path / "index"), limits=Limits(max_results=10))
    assert answers() == ["扫码", "十号"]
    assert main(["index", "--output", str(tmp_path / "index"), "--remove", "a"]) == 0
    assert answers() == ["十号"]
    shutil.rmtree(tmp_path / "index")
    assert answers() == answers() == ["十号"] and caplog.text.count("served as it last was") == 1
    SearchIndex.build(entries[:1]).save(tmp_path / "index")
    assert answers() == ["扫码"]
    assert client.post("/v1/rerank", json={"query": "还款", "documents": ["还钱"]}).status_code == 200
    refused = client.post("/search", json={"queries": ["a", "b"], "top": 6})
    assert refused.status_code == 413 and "queries is 12, and the limit is 10" in refused.json()["error"]


def test_metrics_count_requests_by_route_and_status(serving, model):
    client = serving(model, token="open")
    for token in ("open", "open", "shut"):
        client.post("/tag", json={"texts": ["a"]}, headers={"Authorization": f"Bearer {token}"})
    client.post("/secret")
    report = client.get("/metrics").text
    samples = [sample for family in text_string_to_metric_families(report) for sample in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert [values["hf_lattice_requests_total", "/tag", status] for status in ("200", "401")] == [2, 1]
    assert values["hf_lattice_request_seconds_count", "/tag"] == 3 and values["hf_lattice_queued_requests",] == 0
    assert "secret" not in report


def test_each_bad_request_is_told_its_cause(serving, model):
    client = serving(model, limits=Limits(max_body_bytes=200, max_texts=2))
    for path, body, status, cause in [
        ("/tag", b'{"texts": ["a"', 400, "line 1 column 14"),
        ("/tag", b"", 400, "Invalid JSON"),
        ("/tag", '{"texts": ["北京"]}'.encode("gbk"), 400, "Invalid JSON"),
        ("/tag", b'{"texts": ["\\ud800"]}', 400, "a lone surrogate, such as half of an emoji"),
        ("/tag", b'{"texts": ["\\ude00a"]}', 400, "a lone surrogate, such as half of an emoji"),
        ("/tag", b'{"texts": "a"}', 422, "texts: Input should be a valid array"),
        ("/tag", b'{"texts": [1]}', 422, "texts.0: Input should be a valid string"),
        ("/tag", b'{"text": ["a"]}', 422, "text: Extra inputs are not permitted"),
        ("/tag", b'{"texts": ["a"], "entity_bias": NaN}', 422, "entity_bias: Input should be a finite number"),
        ("/", b'{"inputs": "a", "parameters": {"top_k": 3}}', 422, "top_k: these inputs ask for token"),
        ("/tag", b'{"texts": ["a"], "entity_bias": 1e300}', 422, "entity_bias must be a finite number within"),
        ("/v1/rerank", b'{"query": " ", "documents": ["a"]}', 422, "query: it is empty"),
        ("/tag", b'{"texts": ["a", "b", "c"]}', 413, "3 items, and the limit is 2"),
        ("/tag", b" " * 201, 413, "limit of 200 bytes"),
        ("/tag", iter([b" " * 150] * 2), 413, "limit of 200 bytes"),
        ("/search", b"{}", 404, "takes POST at /, /tag"),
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
    schema = serving(model, token="open").get("/openapi.json").json()
    for path, field in (("/", "inputs"), ("/tag", "texts")):
        reference = schema["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        assert schema["components"]["schemas"][reference.rpartition("/")[2]]["required"] == [field]
        assert schema["paths"][path]["post"]["security"]
    assert "placeholder" in schema["components"]["schemas"]["Hidden"]["required"]


def test_a_failure_is_logged_without_the_text(serving, model, monkeypatch, caplog):
    def fail(self, texts, **options):
        raise RuntimeError(texts[0])

    monkeypatch.setattr(Tagger, "__call__", fail)
    with caplog.at_level(logging.DEBUG, "hf_lattice"):
        response = serving(model).post("/tag", json={"texts": [TEXTS[0]]})
    assert response.status_code == 500 and "RuntimeError" in caplog.text and TEXTS[0] not in caplog.text
