"""The page behind a corpus's scores: where the mistakes are, and the worst of them in context."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from hf_lattice.corpora.corpus import Records
from hf_lattice.corpora.spans import flatten
from hf_lattice.evaluation.error_analysis import Entity, Outcome, found_outcomes, gold_outcomes
from hf_lattice.evaluation.scoring import Evaluation
from hf_lattice.io.reading import Record
from hf_lattice.models.configuration_gmn import GMNConfig
from hf_lattice.models.infer_pairs import PairPrediction
from hf_lattice.models.text_encoder import TextEncoder
from hf_lattice.tasks.match_labels import gold_labels
from hf_lattice.views.page import Page, render

LISTED = 30
"""The most mistakes in one list."""
_CONTEXT = 16


def report(records: Records, result: Evaluation, scores: Record, encoder: TextEncoder, **titles: str) -> Page:
    """The page for either task. `titles` are those of the `model` and the `corpus`."""
    if isinstance(result.config, GMNConfig):
        return pair_report(records, result.predictions, scores, result.config, **titles)
    return entity_report(records, result.predictions, scores, encoder, **titles)


def entity_report(
    records: Records, predictions: Sequence[Sequence[Entity]], scores: Record, encoder: TextEncoder, **titles: str
) -> Page:
    """`predictions` are those that were scored, each with `start`, `end`, `label` and `score`."""
    gold = [flatten(record["entities"])[0] if scores["left_out"] else record["entities"] for record in records]
    of_gold: list[Outcome] = []
    of_found: list[Outcome] = []
    for index, (labelled, found) in enumerate(zip(gold, predictions, strict=True)):
        of_gold += gold_outcomes(index, labelled, found)
        of_found += found_outcomes(index, labelled, found)
    outcomes = of_gold + [outcome for outcome in of_found if outcome.kind == "spurious"]

    added_words = encoder.added_words

    @cache
    def place(word: str) -> str:
        if encoder.lexicon.fold_text(word) in added_words or word in encoder.lexicon:
            return "inside"
        return "outside" if len(word) > 1 else "single"

    recall: dict[str, Counter[bool]] = defaultdict(Counter)
    missed: dict[tuple[str, str], list[Outcome]] = defaultdict(list)
    for outcome in of_gold:
        assert outcome.gold is not None
        word = records[outcome.record]["text"][outcome.gold["start"] : outcome.gold["end"]]
        recall[place(word)][outcome.kind == "right"] += 1
        if outcome.kind == "missed":
            missed[word, outcome.gold["label"]].append(outcome)

    def in_context(outcome: Outcome) -> Record:
        text, spans = records[outcome.record]["text"], [span for span in (outcome.gold, outcome.found) if span]
        start = max(0, min(span["start"] for span in spans) - _CONTEXT)
        end = min(len(text), max(span["end"] for span in spans) + _CONTEXT)
        sides = {
            "labelled": _flat_around(outcome.gold, gold[outcome.record]),
            "predicted": _flat_around(outcome.found, predictions[outcome.record]),
        }
        return {"outcome": outcome, "text": text, "start": start, "end": end, **sides}

    wrong = [outcome for outcome in of_found if outcome.kind != "right"]
    wrong.sort(key=lambda outcome: -outcome.found["score"] if outcome.found else 0)
    often_missed = sorted(missed.values(), key=len, reverse=True)
    return render(
        "entity_report",
        **titles,
        records=len(records),
        scores=scores,
        listed=LISTED,
        labels=list(scores["by_type"]),
        kinds=Counter(outcome.kind for outcome in outcomes),
        confusions=Counter(map(_confusion, outcomes)),
        recall=recall,
        wrong=[in_context(outcome) for outcome in wrong[:LISTED]],
        wrong_count=len(wrong),
        missed=[{**in_context(same[0]), "times": len(same)} for same in often_missed[:LISTED]],
        missed_count=len(missed),
    )


def _flat_around(entity: Entity | None, entities: Sequence[Entity]) -> list[Entity]:
    """Marks cannot overlap, so those that nest with the one to be shown give way to it."""
    shown = [] if entity is None else [entity]
    start, end = (entity["start"], entity["end"]) if entity else (0, 0)
    apart = [other for other in entities if other["end"] <= start or end <= other["start"]]
    return list(flatten(map(dict, shown + apart))[0])


def _confusion(outcome: Outcome) -> tuple[str | None, str | None, bool]:
    """The gold label, the predicted one, and whether the two spans differ, which leaves the predicted label out."""
    shifted = outcome.kind in ("boundary", "both")
    found = outcome.found["label"] if outcome.found and not shifted else None
    return outcome.gold["label"] if outcome.gold else None, found, shifted


def pair_report(
    records: Records, predictions: Sequence[PairPrediction], scores: Record, config: GMNConfig, **titles: str
) -> Page:
    gold = gold_labels(config, records)
    rows = [
        {"record": index, "pair": record, "gold": label, "prediction": prediction}
        for index, (record, label, prediction) in enumerate(zip(records, gold, predictions, strict=True))
    ]
    if config.kind == "regression":
        names, wrong = {}, sorted(rows, key=lambda row: -abs(row["gold"] - row["prediction"].scores[0]))
    else:
        # A class that the model lacks has only the corpus's name for it.
        names = {row["gold"]: str(row["pair"]["label"]) for row in rows} | config.id2label
        wrong = [row for row in rows if row["gold"] != row["prediction"].label]
        wrong.sort(key=lambda row: -row["prediction"].scores[row["prediction"].label])
    return render(
        "pair_report",
        **titles,
        scores=scores,
        listed=LISTED,
        names=dict(sorted(names.items())),
        labelled=Counter(gold),
        predicted=Counter(prediction.label for prediction in predictions),
        confusions=Counter((row["gold"], row["prediction"].label) for row in rows),
        wrong=wrong[:LISTED],
        wrong_count=len(wrong),
    )
