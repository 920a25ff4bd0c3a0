"""`nlp.add_pipe("hf_lattice_ner")`, which spaCy finds by entry point. Only spaCy imports this module."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

from hf_lattice.models.infer_entities import Record
from hf_lattice.runtime.tagger import Tagger


class LatticeRecognizer:
    """Fills `doc.ents`, which cannot nest. Entities that are there are kept. `span._.score` is the probability."""

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger
        if not Span.has_extension("score"):
            Span.set_extension("score", default=None)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        kept, read = tee(docs)
        for entities, doc in zip(self.tagger.stream((doc.text for doc in read), nested=False), kept, strict=True):
            entities = [new for new in entities if not any(_overlap(new, old) for old in doc.ents)]
            _split_tokens(doc, {entity[side] for entity in entities for side in ("start", "end")})
            spans = [cast(Span, doc.char_span(new["start"], new["end"], new["label"])) for new in entities]
            for span, entity in zip(spans, entities, strict=True):
                span._.score = entity["score"]
            doc.ents = [*doc.ents, *spans]
            yield doc


def _overlap(entity: Record, span: Span) -> bool:
    return entity["start"] < span.end_char and span.start_char < entity["end"]


def _split_tokens(doc: Doc, offsets: set[int]) -> None:
    """A span is made of whole tokens, so a token that an entity begins or ends within is split there."""
    with doc.retokenize() as retokenizer:
        for token in doc:
            if cuts := [at for at in range(1, len(token)) if token.idx + at in offsets]:
                parts = [token.text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
                head = (token, 0) if token.head == token else token.head
                retokenizer.split(token, parts, heads=[head, *[(token, 0)] * len(cuts)])


@Language.factory(
    "hf_lattice_ner",
    default_config={"model": "starter", "words": None, "patterns": None, "entity_bias": 0.0},
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
)
def make_component(
    nlp: Language, name: str, model: str, words: Any, patterns: Any, entity_bias: float
) -> LatticeRecognizer:
    return LatticeRecognizer(Tagger(model, words=words, patterns=patterns, entity_bias=entity_bias))
