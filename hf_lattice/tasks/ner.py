"""Named entities, with CGN. A prediction is a list of `{"start", "end", "label", "word", "score"}`."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import pairwise

from transformers import PreTrainedConfig

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.spans import flatten
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Record
from hf_lattice.models.configuration_cgn import CGNConfig
from hf_lattice.models.infer_constraints import white_space_in
from hf_lattice.models.infer_tags import bio_labels, entity_types_of
from hf_lattice.models.pipeline_cgn import CGNPipeline
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.tasks.metrics import scorable, score_entities, score_spans
from hf_lattice.tasks.preprocessors import Example, NerPreprocessor
from hf_lattice.tasks.task import Axes, Label, Prediction, Report, Settings, Usable, default_count, texts_of

logger = logging.getLogger(__name__)

_ADJUSTABLE = ("dropout", "graphs", "window_size", "window_overlap", "white_space_in_entities")
_DECODING = ("decoder", "span_size", "boundary_smoothing", "nested", "outer_types", "entity_bias", "repeat_threshold")
_SPAN_BIAS = 0.75  # Where tuning starts: a probability of about a third.
_BIAS_STEPS = (0.0, -0.5, 0.5, -1.0, 1.0, 2.0)
_BIAS_PRICE = 3.0  # In entities of dev, for a step of 1.
_RARE = 0.005  # Nesting that so few entities show is taken for a slip.


class Ner:
    name, model_type, pipeline_tag = "ner", "cgn", "token-classification"
    summary = "A Collaborative Graph Network (CGN; Sui et al., EMNLP 2019) that finds named entities in Chinese text."
    sample = "希尔顿离开北京机场了"

    def labels_in(self, records: Records) -> list[str]:
        if labels := _entity_types(records):
            return sorted(labels)
        raise InputError("the training corpus holds no entity; `hf-lattice inspect` shows how it was read")

    def parse_labels(self, labels: Sequence[Label] | str | None) -> list[str]:
        """The labels that a caller of `from_base` named, as `with_labels` takes them."""
        if not labels or isinstance(labels, str) or not all(isinstance(label, str) for label in labels):
            raise InputError(f'the labels are a list of entity types such as ["PER", "LOC"], not {labels!r}')
        return list(dict.fromkeys(map(str, labels)))

    def with_labels(self, labels: Sequence[Label], given: Settings, inherited: Settings) -> dict[str, object]:
        """The config's fields: those `given`, over those that follow from the labels, over a checkpoint's."""
        names = list(map(str, labels))
        are_tags = "O" in names and any(name.startswith("B-") for name in names)
        settings = {**inherited, "id2label": dict(enumerate(names if are_tags else bio_labels(names))), **given}
        outer = {*inherited.get("outer_types", ()), *given.get("outer_types", ())}
        settings["outer_types"] = [name for name in entity_types_of(settings["id2label"]) if name in outer]
        if settings.setdefault("decoder", "span" if settings.get("nested") else "crf") == "span":
            return {"entity_bias": _SPAN_BIAS} | settings
        if settings.get("nested"):
            logger.warning("A CRF cannot nest entities, so it learns the longest; --set decoder=span learns them all")
        return settings | {"nested": False, "outer_types": []}

    def corpus_settings(self, records: Records) -> dict[str, object]:
        """The config's fields that follow from the training corpus, beyond its labels."""
        mentions = (row["text"][span["start"] : span["end"]] for row in records for span in row["entities"])
        holding = Counter(label for record in records for label in _outer_labels(record["entities"]))
        counts = Counter(entity["label"] for record in records for entity in record["entities"])
        outer = sorted(label for label, count in holding.items() if count > _RARE * counts[label])
        nested = sum(holding[label] for label in outer) > _RARE * counts.total()
        return {"white_space_in_entities": white_space_in(mentions), "nested": nested, "outer_types": outer}

    def rename_labels(self, records: Records, names: Mapping[str, str]) -> tuple[list[Record], set[str]]:
        """The records with their labels mapped, and the labels that they had."""

        def renamed(entities: Records) -> list[Record]:
            kept = (entity for entity in entities if names.get(entity["label"]) != "O")
            return [{**entity, "label": names.get(entity["label"], entity["label"])} for entity in kept]

        return [{**record, "entities": renamed(record["entities"])} for record in records], _entity_types(records)

    def labels(self, config: CGNConfig) -> list[str]:
        return config.entity_types

    def missing_labels(self, config: CGNConfig, records: Records) -> set[str]:
        return _entity_types(records) - set(config.entity_types)

    def model_settings(self, settings: Settings, tokenizer_settings: Settings, limit: int | None) -> dict[str, object]:
        """The config's fields that follow from the tokenizer, and from the most tokens that the encoder takes."""
        if limit and settings.get("window_size", 510) > limit - 2:
            return {"window_size": limit - 2, "window_overlap": min(settings.get("window_overlap", 128), limit // 4)}
        return {}

    def tokenizer_settings(self, config: CGNConfig) -> dict[str, object]:
        return {"entity_types": config.entity_types}

    def fixed_by(self, base: CGNConfig) -> dict[str, object]:
        """The config's fields that a start from this base decides."""
        names = {item.name for item in fields(base)} - {item.name for item in fields(PreTrainedConfig)}
        return {name: getattr(base, name) for name in sorted(names) if not name.endswith(_ADJUSTABLE + _DECODING)}

    def unsupported(self, config: CGNConfig) -> dict[str, str]:
        """The training arguments that this model cannot take, each with the reason."""
        return {
            "label_smoothing_factor": "it would bypass the decoder's own loss",
            "swap_pairs": "it is for pairs of texts",
        }

    def named_axes(self, config: CGNConfig) -> dict[str, Axes]:
        """For the weights that depend on labels or graphs. Fine-tuning keeps the entries whose names are unchanged."""
        tags = ["O", *((name, role) for name in config.entity_types for role in range(4))]
        graphs, sources = config.graphs, ["encoder", *config.graphs]
        units = range(config.gat_output_size) if config.fusion == "hidden" else tags
        heads = [(head, unit) for head in range(config.gat_output_heads) for unit in units]
        states, types = [(graph, unit) for graph in graphs for unit in units], [None, *config.entity_types]
        return {
            **{f"spans.{layer}.weight": {1: states} for layer in ("edges", "first", "last", "inner")},
            "spans.classifier.weight": {0: types},
            "spans.classifier.bias": {0: types},
            "first_layer.weight": {0: graphs},
            "first_layer.attention": {1: graphs},
            "last_layer.weight": {0: graphs, 1: heads},
            "last_layer.attention": {1: graphs, 3: units},
            "fusion.fuse.weight": {1: states},
            "fusion.scalars": {0: sources},
            "fusion.mix.weight": {0: tags, 1: [(source, tag) for source in sources for tag in tags]},
            "fusion.mix.bias": {0: tags},
            "fusion.emit.weight": {0: tags},
            "fusion.emit.bias": {0: tags},
            "crf.transitions": {0: tags, 1: tags},
        }

    def examples(self, config: CGNConfig, tokenizer: LatticeTokenizer, records: Records) -> list[Example]:
        windows, nested = (config.window_size, config.window_overlap), bool(config.nested or config.outer_types)
        preprocessor = NerPreprocessor(tokenizer, config.label2id, *windows, nested=nested)
        return [example for record in records for example in preprocessor.examples(record)]

    def stream(self, pipe: CGNPipeline, records: Records, batch_size: int | None = None) -> Iterable[list[Record]]:
        return pipe.records(texts_of(records), batch_size)

    def score(self, config: CGNConfig, records: Records, predictions: Sequence[Prediction]) -> Report:
        return score_entities(records, predictions, nested=config.nested)

    def metrics(self, config: CGNConfig) -> tuple[str, ...]:
        """The keys in `score` that can choose a checkpoint, the default one first."""
        return "f1", "precision", "recall"

    def tune_threshold(self, config: CGNConfig, records: Records, predict: Callable[[], list[Prediction]]) -> None:
        """Saves the entity bias with the best F1, less a price for moving it that a small dev set seldom pays."""
        gold = [record["entities"] if config.nested else flatten(record["entities"])[0] for record in records]
        start, price = config.entity_bias, _BIAS_PRICE / max(1, sum(map(len, gold)))

        def gain(step: float) -> float:
            config.entity_bias = start + step
            return score_spans(gold, list(map(scorable, records, predict())))["f1"] - price * abs(step)

        config.entity_bias = start + max(_BIAS_STEPS, key=gain)
        logger.info("The entity bias is %g", config.entity_bias)

    def check_teacher(self, teacher: CGNConfig, gold: Records) -> None:
        if missing := self.missing_labels(teacher, gold):
            raise InputError(
                f"the teacher lacks the labels {sorted(missing)} and would teach that they never occur. It has "
                f"{teacher.entity_types}; train one on this corpus, or see --label-map"
            )
        if unused := set(teacher.entity_types) - _entity_types(gold):
            logger.warning("The teacher's labels that the corpus lacks are left out: %s", ", ".join(sorted(unused)))

    def teacher_inputs(self, gold: Records, texts: Sequence[str], count: int | None, usable: Usable) -> list[Record]:
        """The records for a teacher to label: of the extra `texts`, and `count` that are made and `usable`."""
        if count is None:
            count = 0 if texts else default_count(gold)
        known, made = set(texts_of(gold)), filter(usable, swap_mentions(gold, count))
        return [{"text": text} for text in dict.fromkeys([*texts, *made]) if text not in known]

    def teacher_labelled(
        self,
        config: CGNConfig,
        teacher: CGNConfig,
        records: Records,
        predictions: Sequence[Prediction],
        min_confidence: float,
    ) -> list[Record]:
        """Training records for a model with `config`, from the teacher's predictions as JSON holds them."""
        labels, labelled = set(config.entity_types), []
        for record, found in zip(records, predictions, strict=True):
            sure = [entity for entity in found if entity["score"] >= min_confidence and entity["label"] in labels]
            unsure = [entity for entity in found if entity["score"] < min_confidence]
            labelled.append({**record, "entities": sure, "unknown": unsure})
        return labelled


def swap_mentions(records: Records, count: int) -> Iterator[str]:
    """`count` of the texts, with each mention replaced by a random one of its label (Dai and Adel, 2020)."""
    generator, mentions = random.Random(0), defaultdict(list)
    sentences = [(record["text"], flatten(record["entities"])[0]) for record in records if record["entities"]]
    for text, entities in sentences:
        for entity in entities:
            mentions[entity["label"]].append(text[entity["start"] : entity["end"]])
    generator.shuffle(sentences)
    for index in range(count):
        text, entities = sentences[index % len(sentences)]
        for entity in sorted(entities, key=lambda entity: -entity["start"]):
            text = text[: entity["start"]] + generator.choice(mentions[entity["label"]]) + text[entity["end"] :]
        yield text


def _outer_labels(entities: Records) -> Iterator[str]:
    """The label of each entity that holds a shorter one."""
    ordered = sorted(entities, key=lambda entity: (entity["start"], -entity["end"]))
    for outer, following in pairwise(ordered):
        if following["end"] <= outer["end"] and following["end"] - following["start"] < outer["end"] - outer["start"]:
            yield outer["label"]


def _entity_types(records: Records) -> set[str]:
    return {entity["label"] for record in records for entity in record["entities"]}


TASK = Ner()
