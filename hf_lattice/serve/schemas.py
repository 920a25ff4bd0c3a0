"""The bodies of requests and responses. An unknown field is an error, so a misspelt option is never ignored."""

from typing import Annotated, Generic, Literal, NotRequired, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict  # Before Python 3.12, pydantic refuses typing's.

Result = TypeVar("Result")
Probability = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=1000)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Texts(Body):
    texts: list[str]


class TagRequest(Texts):
    entity_bias: float | None = None


class MatchRequest(Body):
    pairs: list[tuple[str, str]]
    threshold: Probability | None = None


class SearchRequest(Body):
    queries: list[str]
    top: Count = 5
    threshold: Probability | None = None


class Document(Body):
    text: str


class RerankRequest(Body):
    """Cohere's and Jina's form. Their clients always send `model`, and any name means this server's matcher."""

    query: str
    documents: list[str | Document]
    top_n: Annotated[int, Field(ge=1)] | None = None
    return_documents: bool | None = True
    model: str | None = None


class TextPair(Body):
    text: str
    text_pair: str


class Sentences(Body):
    source_sentence: str
    sentences: list[str]


class Parameters(Body):
    # Each of these strategies groups tokens into entities, which the decoder has already done.
    aggregation_strategy: Literal["simple", "first", "average", "max"] = "simple"
    stride: int | None = None  # It asks that a long text be read in overlapping windows, as it always is.
    ignore_labels: list[str] = []
    entity_bias: float | None = None

    threshold: Probability | None = None
    top_k: Count | None = None
    function_to_apply: Literal["softmax", "sigmoid", "none"] | None = None

    def allow_only(self, task: str, *names: str) -> None:
        if others := sorted(self.model_fields_set - set(names)):
            raise ValueError(f"parameters.{others[0]}: these inputs ask for {task}, which has no such parameter")


class Inference(Body):
    """Hugging Face's inference format. Its `options` concern the hosted service's cache and cold starts."""

    inputs: str | list[str] | TextPair | list[TextPair] | Sentences
    parameters: Parameters = Parameters()
    options: dict[str, bool] = {}


class Results(TypedDict, Generic[Result]):
    results: list[Result]


class Span(TypedDict):
    start: int
    end: int
    label: str


class Entity(Span):
    word: str
    score: float


class Hidden(Span):
    placeholder: str


class Masked(TypedDict):
    text: str
    entities: list[Hidden]


class Match(TypedDict):
    label: int | str
    score: float
    scores: NotRequired[dict[str, float]]
    truncated: NotRequired[bool]


class Reranked(TypedDict):
    index: int
    relevance_score: float
    document: NotRequired[Document]
    truncated: NotRequired[bool]


class Reranking(TypedDict):
    results: list[Reranked]
    model: str
    usage: dict[str, int]


class Hit(TypedDict):
    id: int | str
    text: str
    score: float
    answer: NotRequired[str]
    matched: NotRequired[str]


class Error(TypedDict):
    error: str
