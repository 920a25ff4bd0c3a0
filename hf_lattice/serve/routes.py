"""What each route does with a valid request."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack

from starlette.exceptions import HTTPException

from hf_lattice.models.infer_pairs import PairOptions, Record, best_first
from hf_lattice.runtime.masker import Masker
from hf_lattice.runtime.matcher import Matcher
from hf_lattice.runtime.tagger import Tagger
from hf_lattice.serve import schemas
from hf_lattice.serve.batching import Batcher, Predict
from hf_lattice.serve.limits import Limits
from hf_lattice.serve.models import Models
from hf_lattice.serve.schemas import Results

Pairs = Sequence[tuple[str, str]]

_HIT_COST = 40  # In characters: a query is compared with a text or two for each result, and with five at least.


class Service:
    """The routes run in the event loop. What they hand to `_run` runs in a thread, on the items of several requests."""

    def __init__(self, models: Models, limits: Limits, batcher: Batcher) -> None:
        self._models, self._limits, self._batcher = models, limits, batcher

    def routes(self) -> dict[str, Callable[[Any], Awaitable[Any]]]:
        """The OpenAPI schema is made from their annotations and docstrings."""
        search = {} if self._models.index is None else {"/search": self.search}
        return {
            "/": self.infer,
            "/tag": self.tag,
            "/mask": self.mask,
            "/match": self.match,
            "/v1/rerank": self.rerank,
            **search,
        }

    async def tag(self, body: schemas.TagRequest) -> Results[list[schemas.Entity]]:
        """The entities of each text."""
        return {"results": await self._run(self._call, body.texts, kind=Tagger, entity_bias=body.entity_bias)}

    async def mask(self, body: schemas.Texts) -> Results[schemas.Masked]:
        """Each text without its personal details."""
        return {"results": await self._run(self._call, body.texts, kind=Masker)}

    async def match(self, body: schemas.MatchRequest) -> Results[schemas.Match]:
        """Each pair's label and score."""
        return {"results": await self._run(self._call, body.pairs, kind=Matcher, threshold=body.threshold)}

    async def rerank(self, body: schemas.RerankRequest) -> schemas.Reranking:
        """Documents by how well they match a query, in Cohere's and Jina's format. A blank one scores 0."""
        if not body.query.strip():
            raise ValueError("query: it is empty")
        texts = [document if isinstance(document, str) else document.text for document in body.documents]
        self._check_count(texts)
        scores = iter(await self._run(self._similarities, [(body.query, text) for text in texts if text.strip()]))
        scored = [{"index": at, **(next(scores) if text.strip() else {"score": 0.0})} for at, text in enumerate(texts)]
        results: list[Any] = best_first(scored, body.top_n)
        for result in results:
            result["relevance_score"] = result.pop("score")
            if body.return_documents:
                result["document"] = {"text": texts[result["index"]]}
        usage = {"total_tokens": sum(len(body.query) + len(text) for text in texts)}
        return {"model": self._models.names["matcher"], "results": results, "usage": usage}

    async def search(self, body: schemas.SearchRequest) -> Results[list[schemas.Hit]]:
        """Each query's best entries."""
        if (count := body.top * len(body.queries)) > (limit := self._limits.max_results):
            raise HTTPException(413, f"top times the number of queries is {count}, and the limit is {limit}")
        cost = _HIT_COST * max(body.top, 5)
        return {"results": await self._run(self._hits, body.queries, cost, top=body.top, threshold=body.threshold)}

    async def infer(self, body: schemas.Inference) -> list[Any]:
        """Tagging or matching, in Hugging Face's format. The inputs' shape tells the task."""
        inputs, parameters = body.inputs, body.parameters
        if isinstance(inputs, schemas.Sentences):
            parameters.allow_only("sentence similarity")
            pairs = [(inputs.source_sentence, text) for text in inputs.sentences]
            return [result["score"] for result in await self._run(self._similarities, pairs)]
        items: Sequence[Any] = inputs if isinstance(inputs, list) else [inputs]
        if not items:
            return []
        if isinstance(items[0], str):
            entities = await self._token_classification(items, parameters)
            return entities if isinstance(inputs, list) else entities[0]
        parameters.allow_only("text classification", "threshold", "top_k", "function_to_apply")
        options = parameters.model_dump(include={"threshold", "function_to_apply"})
        results = await self._run(self._classes, [(pair.text, pair.text_pair) for pair in items], **options)
        # A list gets what the pipeline gives. One pair gets what the hosted service gives, and its client expects.
        only_best = isinstance(inputs, list) and "top_k" not in parameters.model_fields_set
        return [classes[0] if only_best else classes[: parameters.top_k] for classes in results]

    async def _token_classification(self, texts: Sequence[str], parameters: schemas.Parameters) -> list[list[Record]]:
        if self._models.is_for_pairs:
            raise ValueError('inputs: this model classifies pairs; send {"text": ..., "text_pair": ...}')
        task = 'token classification (a pair is {"text": ..., "text_pair": ...})'
        parameters.allow_only(task, "aggregation_strategy", "stride", "ignore_labels", "entity_bias")
        return [
            [
                {"entity_group": entity.pop("label"), **entity}
                for entity in entities
                if entity["label"] not in parameters.ignore_labels
            ]
            for entities in await self._run(self._call, texts, kind=Tagger, entity_bias=parameters.entity_bias)
        ]

    def _check_count(self, items: Sequence[object]) -> None:
        if len(items) > self._limits.max_texts:
            raise HTTPException(413, f"the request has {len(items)} items, and the limit is {self._limits.max_texts}")

    async def _run(self, predict: Predict, items: Sequence[Any], extra_cost: int = 0, **options: object) -> list[Any]:
        self._check_count(items)
        sizes = [1 + extra_cost + (len(item) if isinstance(item, str) else sum(map(len, item))) for item in items]
        return await self._batcher.run(predict, items, sizes, **options)

    def _call(self, items: Sequence[Any], kind: type, **options: Any) -> list[Any]:
        return self._models.get(kind)(items, **options)

    def _similarities(self, pairs: Pairs) -> list[Record]:
        return list(self._models.get(Matcher).pair_similarities(pairs))

    def _classes(self, pairs: Pairs, **options: Unpack[PairOptions]) -> list[list[Record]]:
        matcher = self._models.get(Matcher)
        return [prediction.classes(matcher.labels) for prediction in matcher.predictions(pairs, **options)]

    def _hits(self, queries: Sequence[str], top: int, threshold: float | None) -> list[list[Record]]:
        return self._models.current_index().search(list(queries), top, threshold=threshold)
