"""`Masker`: from texts to the same texts with placeholders for their personal details."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import tee
from typing import Any

from hf_lattice.io.reading import Record
from hf_lattice.lexicon.pattern_files import load_patterns
from hf_lattice.models.infer_spans import score_at
from hf_lattice.models.text_encoder import Words
from hf_lattice.models.text_pattern_sets import NARROW, PATTERN_SETS
from hf_lattice.models.text_patterns import Patterns
from hf_lattice.runtime.inputs import checked_texts
from hf_lattice.runtime.locating import ModelName
from hf_lattice.runtime.mask_findings import NAME_BIAS, Finding, Values, across_gaps, likely, mentions, picked, trimmed
from hf_lattice.runtime.mask_key import PLACEHOLDER, MaskKey
from hf_lattice.runtime.mask_latin import in_latin_letters
from hf_lattice.runtime.mask_rules import NUMBER, around_gaps, from_places, shapes, without_breaks_in_numbers
from hf_lattice.runtime.tagger import Tagger
from hf_lattice.runtime.word_files import read_words

LABELS = ("PER", "ADDRESS", "PHONE", "ID", "EMAIL", "CARD", "ACCOUNT", "PLATE", "PASSPORT", NUMBER)
ENTITY_BIAS = 4.0
_PLACE = 0.15  # The score from which a place may be a part of an address, whatever the bias.
_NARROW_LOWER = {code: chr(NARROW.get(code, code)).lower() for code in (*NARROW, *range(ord("A"), ord("Z") + 1))}


class Masker:
    """Gives `{"text", "entities"}`: the masked text, and `{"start", "end", "label", "placeholder"}` for each detail.

    The spans count along the original text. No result holds a hidden value: a `MaskKey` collects those.
    Safe to share between threads. It pickles as a `Tagger` does.

    Args:
        model: The folder or Hub id of a checkpoint or an export. By default, the starter.
        labels: What to hide, of the model's labels, the built-in patterns' and NUMBER. By default, `LABELS`.
        words: More to hide: a file's name, a list, or a mapping from each word to its label, which is WORD if None.
        patterns: More to hide: names of built-in sets, pattern files, or a mapping from label to regular expression.
        entity_bias: A higher one hides more, and all that a lower one hides.
        device, threads, batch_size: As for `Tagger`.
    """

    def __init__(
        self,
        model: ModelName | None = None,
        *,
        labels: Iterable[str] | None = None,
        words: Words | os.PathLike[str] | None = None,
        patterns: object = None,
        entity_bias: float = ENTITY_BIAS,
        device: str | int | None = None,
        threads: int | None = None,
        batch_size: int | None = None,
    ) -> None:
        tagger = Tagger(model, entity_bias=entity_bias, device=device, threads=threads, batch_size=batch_size)
        self.tagger, self._bias, custom = tagger, entity_bias, load_patterns(patterns)
        words = read_words(words) if isinstance(words, str | os.PathLike) else () if words is None else words
        words = words if isinstance(words, Mapping) else dict.fromkeys(checked_texts(words))
        self._words = Values({self._folded(word): label or "WORD" for word, label in words.items()})
        added = [*custom.labels, *self._words.labels.values()]
        known = dict.fromkeys([*tagger.labels, *map(str.upper, PATTERN_SETS), "ADDRESS", NUMBER, *added])
        wanted = labels.split(",") if isinstance(labels, str) else LABELS if labels is None else labels
        self.labels = list(dict.fromkeys([*(label.strip() for label in wanted), *added]))
        if (unknown := [label for label in self.labels if label not in known]) or not self.labels:
            found = f"has no label {', '.join(unknown)}" if unknown else "was given no label to hide"
            raise ValueError(f"{tagger.name} {found}; choose the labels among {', '.join(known)}")
        # A CRF's candidates cost a pass for each step of the bias, and their scores cannot be compared.
        self._has_spans = tagger.config.get("decoder") == "span"
        self._patterns = Patterns([name for name in PATTERN_SETS if name.upper() in self.labels], custom)

    def _folded(self, text: str) -> str:
        return self.tagger.encoder.lexicon.fold_script(text).translate(_NARROW_LOWER)

    def __call__(self, texts: Iterable[str], key: MaskKey | None = None) -> Any:
        """One text's result, a list of those for a collection, or an iterator for an iterator. See `stream`."""
        if isinstance(texts, str):
            return self([texts], key)[0]
        results = self.stream(texts, key)
        return list(results) if isinstance(texts, Sized) else results

    def stream(self, texts: Iterable[str], key: MaskKey | None = None) -> Iterator[Record]:
        """Yields each text's result, in order. Without a `key`, each text numbers its placeholders from 1."""
        return ((key or MaskKey()).hide(text, findings) for text, findings in self.find(checked_texts(texts)))

    def find(self, texts: Iterable[str]) -> Iterator[tuple[str, list[Finding]]]:
        """Yields each text with all that is to be hidden in it, though it overlaps.

        Every step hides more, or the same, when the model finds more.
        """
        folded_texts = ((text, self._folded(text)) for text in texts)
        kept, read = tee((text, folded, around_gaps(folded)) for text, folded in folded_texts)
        inputs = (part for text, _, passages in read for part in (text, *(picked(text, at) for at in passages)))
        found = self._candidates(inputs)
        for text, folded, passages in kept:
            candidates = next(found)
            places = [span for span in candidates if self._has_spans and span.label == "LOC" and span.score >= _PLACE]
            findings = [span for span in candidates if span.label in self.labels]
            findings = likely(folded, findings, self._bias) if self._has_spans else findings
            for positions in passages:
                findings += across_gaps((span for span in next(found) if span.score >= 0.5), positions)
            matches = self._matches(text, folded)
            findings = matches + trimmed(folded, findings, matches)
            findings += *shapes(folded), *from_places(folded, places), *in_latin_letters(text, findings)
            findings = [span for span in findings if span.label in self.labels]
            masked = (match.span() for match in PLACEHOLDER.finditer(text) if match["label"] in self.labels)
            if taken := {at for span in masked for at in range(*span)}:
                findings = [span for span in findings if not taken.issuperset(range(span.start, span.end))]
            yield text, findings + mentions(folded, findings) + self._words(folded)

    def _candidates(self, texts: Iterable[str]) -> Iterator[list[Finding]]:
        labels = {*self.labels, *["LOC"] * ("ADDRESS" in self.labels)}.intersection(self.tagger.labels)
        min_score = min(score_at(self._bias + NAME_BIAS), _PLACE) if self._has_spans else score_at(self._bias)
        for found in self.tagger.candidates(texts, min_score, labels=labels) if labels else ([] for _ in texts):
            yield [Finding(span["start"], span["end"], span["label"], span["score"]) for span in found]

    def _matches(self, text: str, folded: str) -> list[Finding]:
        findings = [Finding(*span) for span in self._patterns.matches(text, folded)]
        if positions := without_breaks_in_numbers(folded):
            joined = self._patterns.matches(picked(text, positions), picked(folded, positions))
            findings += across_gaps((Finding(*span) for span in joined), positions)
        return findings
