"""Keeping a checkpoint's entity types that the new corpus does not label.

The checkpoint marks them in the corpus's text, so that they are not learned as "no entity". That text may hardly
have them, so it also marks some general sentences, which are trained on too. As many strings of random words keep
what it makes of rare words, which would otherwise drift into names.
"""

import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hf_lattice.corpora.corpus import Records
from hf_lattice.io.reading import Record
from hf_lattice.models.pipeline_cgn import CGNPipeline
from hf_lattice.models.text_lexicon import Lexicon
from hf_lattice.tasks import get_task
from hf_lattice.tasks.task import texts_of

logger = logging.getLogger(__name__)

_TEXT = Path(__file__).with_name("rehearsal.txt")
_MIN_SENTENCES = 600
_WORDS_IN_A_STRING = 10
_BETWEEN_WORDS = [""] * 20 + list("的的的在是和与为于了被由，，，，")


def _random_strings(lexicon: Lexicon, count: int) -> list[str]:
    generator, weights = np.random.default_rng(0), (lexicon.frequencies.clip(0) + 1.0) ** 0.9
    rows = generator.choice(len(weights), (count, _WORDS_IN_A_STRING), p=weights / weights.sum())
    words = lexicon.words
    return ["".join(generator.choice(_BETWEEN_WORDS) + words[word] for word in row) + "。" for row in rows]


class Rehearsal:
    """
    Attributes:
        kept: The types of the checkpoint, whose pipeline `pipe` is, that the corpus lacks.
        general: The marked general sentences and strings.
        settings: Fields of the new model's config.
    """

    def __init__(self, pipe: CGNPipeline, gold: Records, usable: Callable[[str], bool]) -> None:
        self._pipe, self._task = pipe, get_task("ner")
        self._types = self._task.labels_in(gold)
        self.kept = [label for label in self._task.labels(pipe.model.config) if label not in self._types]
        logger.info("Keeping %s, which the corpus does not label; --drop-old-labels drops them", ", ".join(self.kept))
        # The inner entities that are marked must not make a flat model's output nested.
        self.settings = {"nested": pipe.model.config.nested or self._task.corpus_settings(gold)["nested"]}
        texts = list(filter(usable, _TEXT.read_text("utf-8").splitlines()))[: max(_MIN_SENTENCES, len(gold))]
        if len(pipe.tokenizer.lexicon):
            texts += filter(usable, _random_strings(pipe.tokenizer.lexicon, len(texts)))
        self.general = self.mark([{"text": text, "entities": [], "labelled_types": []} for text in texts])

    def mark(self, records: Records) -> list[Record]:
        """The records with the kept types' entities, wherever they have none of their own."""
        marked, clashes, counts = [], Counter[tuple[str, str]](), Counter[str]()
        nested = bool(self._pipe.model.config.outer_types)  # Such as the places inside an address.
        for record, found in zip(records, self._pipe.records(texts_of(records), nested=nested), strict=True):
            entities, types = list(record["entities"]), record.get("labelled_types")
            for old in (entity for entity in found if entity["label"] in self.kept):
                taken = [new for new in record["entities"] if old["start"] < new["end"] and new["start"] < old["end"]]
                counts[old["label"]] += 1
                clashes.update({(new["label"], old["label"]) for new in taken})
                if not taken:
                    entities.append({key: old[key] for key in ("start", "end", "label")})
            types = None if types is None else [*types, *self.kept]
            marked.append({**record, "entities": entities, "labelled_types": types})
        for labels, count in clashes.items():
            if count >= max(10, counts[labels[1]] / 2):
                logger.warning("Your %s takes most of the model's %s; if they are one, see --label-map", *labels)
        return marked

    def scored(self, records: Records) -> list[Record]:
        """Dev or test, in which a kept type counts only if they label it."""
        types = sorted({entity["label"] for record in records for entity in record["entities"]}.union(self._types))
        return [{**record, "labelled_types": record.get("labelled_types") or types} for record in records]
