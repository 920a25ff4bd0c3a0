"""Text matching, with GMN. A prediction is a `PairPrediction`."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence

from hf_lattice.corpora.corpus import Records
from hf_lattice.io.errors import InputError
from hf_lattice.io.reading import Record
from hf_lattice.models.configuration_gmn import GMNConfig
from hf_lattice.models.configuration_lattice import LatticeConfig
from hf_lattice.models.infer_pairs import PairPrediction
from hf_lattice.models.pipeline_gmn import GMNPipeline
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.tasks.match_labels import gold_labels, is_directional, match_index, name_classes
from hf_lattice.tasks.match_mining import PairMiner
from hf_lattice.tasks.metrics import best_threshold, score_classes, score_grades
from hf_lattice.tasks.preprocessors import Example, PairPreprocessor
from hf_lattice.tasks.task import Axes, Label, Prediction, Report, Settings, Usable, default_count, texts_of

logger = logging.getLogger(__name__)

_ADJUSTABLE = ("dropout", "threshold", "search_weight", "max_length", "symmetric", "match_label", "conflict_rules")


class Match:
    name, model_type, pipeline_tag = "match", "gmn", "text-classification"
    summary = "A neural Graph Matching Network (GMN; Chen et al., ACL 2020) that compares two short Chinese texts."
    sample = {"text": "怎么还款", "text_pair": "如何还钱"}

    def labels_in(self, records: Records) -> list[Label]:
        labels = sorted({record["label"] for record in records})
        if len(labels) == 1:
            raise InputError(f"every training pair has the label {labels[0]!r}, so there is nothing to learn")
        return labels

    def parse_labels(self, labels: Sequence[Label] | str | None) -> list[Label]:
        if labels is None or labels == "graded":
            return [0, 1] if labels is None else [0.0, 1.0]
        if isinstance(labels, str) or not 1 < len(set(labels)) == len(labels):
            raise InputError(f'the labels are "graded" or a list of two or more distinct names, not {labels!r}')
        return list(labels)

    def with_labels(self, labels: Sequence[Label], given: Settings, inherited: Settings) -> dict[str, object]:
        graded, requested = isinstance(labels[0], float), given.get("match_label")
        if graded and requested is not None:
            raise InputError("--match-label names one of two labels, but these are graded")
        names, match = (["similarity"], None) if graded else name_classes(labels, requested)
        symmetric = inherited.get("symmetric", True)
        if sorted(old := list((inherited.get("id2label") or {}).values())) == sorted(names):
            names, match = old, match if requested is not None else inherited.get("match_label") or match
        elif symmetric and is_directional(names) and "symmetric" not in given:
            logger.info("These labels may depend on the order of the texts, so it is kept; or --set symmetric=true")
            symmetric = False
        if len(names) == 2 and match is None:
            logger.warning("Neither of %s is plainly the match; to rank or search, name it with --match-label", names)
        problem = "regression" if graded else "single_label_classification"
        derived = {"id2label": dict(enumerate(names)), "problem_type": problem, "symmetric": symmetric}
        return {**inherited, **derived, **given, "match_label": match}

    def corpus_settings(self, records: Records) -> dict[str, object]:
        return {}

    def rename_labels(self, records: Records, names: Mapping[str, str]) -> tuple[list[Record], set[str]]:
        renamed = {label: names.get(label, label) for label in {str(record["label"]) for record in records}}
        kind = int if set(renamed.values()) <= {"0", "1"} else str
        return [{**record, "label": kind(renamed[str(record["label"])])} for record in records], set(renamed)

    def labels(self, config: GMNConfig) -> list[str]:
        return [config.id2label[index] for index in range(config.num_labels)]

    def missing_labels(self, config: GMNConfig, records: Records) -> set[str]:
        """The records' labels that the model cannot give. Raises if it cannot be scored on them at all."""
        ids = gold_labels(config, records)
        unknown = {str(row["label"]) for row, gold in zip(records, ids, strict=True) if gold not in config.id2label}
        return unknown if config.kind == "classes" else set()

    def model_settings(self, settings: Settings, tokenizer_settings: Settings, limit: int | None) -> dict[str, object]:
        segmented = bool(tokenizer_settings.get("segmenters"))
        if settings.get("nodes") == "segments" and not segmented:
            raise InputError("nodes=segments needs segmenters, as in --set tokenizer.segmenters=[jieba]")
        length = settings.get("max_length", 512)
        return {"max_length": min(length, limit or length), **({"nodes": "segments"} if segmented else {})}

    def tokenizer_settings(self, config: GMNConfig) -> dict[str, object]:
        return {"model_max_length": config.max_length, "symmetric_pairs": config.symmetric}

    def fixed_by(self, start: LatticeConfig) -> dict[str, object]:
        """The config's fields that a start from this matcher or base decides. Those that are None must not be set."""
        if start.model_type == self.model_type:
            return {name: value for name, value in vars(start).items() if not name.endswith(_ADJUSTABLE)}
        return {
            "encoder_type": "bilstm",
            "embedding_size": start.embedding_size,
            "encoder_hidden_size": start.hidden_size,
            "word_features": start.word_features,
            **dict.fromkeys(("encoder_config", "encoder_layers", "encoder_heads", "local_context")),
        }

    def unsupported(self, config: GMNConfig) -> dict[str, str]:
        return {"label_smoothing_factor": "the labels are graded"} if config.kind == "regression" else {}

    def named_axes(self, config: GMNConfig) -> dict[str, Axes]:
        labels = self.labels(config)
        outputs = [tuple(labels)] if config.kind == "binary" else [(config.kind, label) for label in labels]
        layers = ("classifier.2", "cls_classifier", "cosine_score")
        rows: dict[str, Axes] = {f"{layer}.{part}": {0: outputs} for layer in layers for part in ("weight", "bias")}
        return rows | {"conflict_score.weight": {1: outputs}}

    def examples(self, config: GMNConfig, tokenizer: LatticeTokenizer, records: Records) -> list[Example]:
        # A float is a graded label or a teacher's probability of label 1, and needs no numbering.
        ids = iter(gold_labels(config, [record for record in records if not isinstance(record["label"], float)]))
        numbered = [row if isinstance(row["label"], float) else {**row, "label": next(ids)} for row in records]
        return PairPreprocessor(tokenizer, config.label2id, config.max_length, config.symmetric).examples(numbered)

    def stream(self, pipe: GMNPipeline, records: Records, batch_size: int | None = None) -> Iterable[PairPrediction]:
        return pipe.scorer(batch_size).predictions(_pairs(records))

    def score(self, config: GMNConfig, records: Records, predictions: Sequence[Prediction]) -> Report:
        gold = gold_labels(config, records)
        if config.kind == "regression":
            scores: Report = score_grades(gold, [result.scores[0] for result in predictions])
        elif config.kind == "binary":
            gold, chances = _binary(config, gold, predictions)
            tuned, plain = (
                score_classes(gold, [int(chance >= at) for chance in chances], binary=match_index(config) is not None)
                for at in (config.threshold, 0.5)
            )
            scores = {**tuned, "threshold": config.threshold, **({} if config.threshold == 0.5 else {"untuned": plain})}
        else:
            scores = score_classes(gold, [result.label for result in predictions], binary=False)
        return {**scores, "truncated": sum(result.truncated for result in predictions)}

    def metrics(self, config: GMNConfig) -> tuple[str, ...]:
        if config.kind == "regression":
            return "spearman", "pearson", "mse"
        return "accuracy", "f1", "precision", "recall"

    def tune_threshold(self, config: GMNConfig, records: Records, predict: Callable[[], list[Prediction]]) -> None:
        """Saves the threshold with the best accuracy."""
        if config.kind == "binary":
            config.threshold = best_threshold(*_binary(config, gold_labels(config, records), predict()))
        else:
            logger.warning("tune_threshold has no effect: this model has no threshold to choose")

    def check_teacher(self, teacher: GMNConfig, gold: Records) -> None:
        labels = self.labels_in(gold)
        graded = isinstance(labels[0], float)
        if (
            graded != (teacher.kind == "regression")
            or teacher.kind == "multi_label"
            or not (graded or set(gold_labels(teacher, gold)) == set(teacher.id2label))
        ):
            found = "graded" if graded else labels
            raise InputError(
                f"the teacher's labels are {self.labels(teacher)} and the corpus's are {found}; see --label-map"
            )

    def teacher_inputs(self, gold: Records, texts: Sequence[str], count: int | None, usable: Usable) -> list[Record]:
        miner = PairMiner([*texts_of(gold), *texts], _pairs(gold))
        count = default_count(gold) + len(texts) if count is None else count
        # Random pairs are nearly all unrelated and teach little, so they are few.
        made = [*miner.near(count - count // 10, partner_share=0.45), *miner.random(count // 10)]
        return [*map(dict, gold), *({"text_a": a, "text_b": b} for a, b in made if usable(a, b))]

    def teacher_labelled(
        self,
        config: GMNConfig,
        teacher: GMNConfig,
        records: Records,
        predictions: Sequence[Prediction],
        min_confidence: float,
    ) -> list[Record]:
        """A soft score, averaged with the gold label if there is one. Of three or more classes, the likeliest."""
        gold = [record for record in records if "label" in record]
        id_of = dict(zip(gold_labels(teacher, gold), gold_labels(config, gold), strict=True))
        gold_ids, labelled = iter(gold_labels(config, gold)), []
        for record, (best, scores, _) in zip(records, predictions, strict=True):
            if config.kind == "classes":
                label = record.get("label", config.id2label[id_of[best]])
            else:
                label = scores[0] if config.kind == "regression" or id_of[0] == 1 else scores[1]
                label = (label + next(gold_ids)) / 2 if "label" in record else label
            labelled.append({**record, "label": label})
        return labelled


def _pairs(records: Records) -> list[tuple[str, str]]:
    return [(record["text_a"], record["text_b"]) for record in records]


def _binary(config: GMNConfig, gold: Sequence[int], predictions: Sequence[Prediction]) -> tuple[list[int], list[float]]:
    """Whether each pair has the label that the threshold is for, and the probability of that label."""
    index = 0 if match_index(config) == 0 else 1
    return [int(label == index) for label in gold], [result.scores[index] for result in predictions]


TASK = Match()
