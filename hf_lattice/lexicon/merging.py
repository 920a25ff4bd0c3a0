"""Adding one lexicon's words to another, which a model has been trained with."""

import logging

import numpy as np

from hf_lattice.models.text_lexicon import Lexicon

logger = logging.getLogger(__name__)

_ALIGNED_WORDS = 20_000


def merge_lexicons(old: Lexicon, new: Lexicon) -> Lexicon:
    """The old words as they were, and then the new ones. Least squares maps new vectors into the old space."""
    position = {word: index for index, word in enumerate(old.words)}
    found = np.array([position.get(old.fold_script(word), -1) for word in new.words])
    vectors, new_rows = old.vectors, new.rows_of_words()
    rows = np.concatenate([old.rows_of_words(), np.full((found < 0).sum(), -1)])
    places = np.where(found < 0, len(old) + (found < 0).cumsum() - 1, found)
    lacking, shared = (new_rows >= 0) & (rows[places] < 0), (new_rows >= 0) & (rows[places] >= 0)
    if new.vectors is not None and lacking.any():
        added = new.vectors[new_rows[lacking]]
        if vectors is not None and shared.sum() < 2 * added.shape[1]:
            logger.warning("The new vectors are not used: with %d shared words, they cannot be aligned", shared.sum())
            added, lacking[:] = vectors[:0], False
        elif vectors is not None:
            sample = np.flatnonzero(shared)[:_ALIGNED_WORDS]
            sides = new.vectors[new_rows[sample]], vectors[rows[places[sample]]]
            added = added @ np.linalg.lstsq(*(side.astype(np.float32) for side in sides))[0]
        rows[places[lacking]] = np.arange(len(added)) + (0 if vectors is None else len(vectors))
        vectors = added if vectors is None else np.concatenate([vectors, added])
    logger.info("Added %d words to the %d of %s", (found < 0).sum(), len(old), old.source)
    parts = (old, np.arange(len(old))), (new, np.flatnonzero(found < 0))
    return Lexicon(
        [word for part, kept in parts for word in np.array(part.words, object)[kept]],
        frequencies=[count for part, kept in parts for count in part.frequencies[kept].tolist()],
        tags=[tag for part, kept in parts for tag in np.array([None, *part.tag_names])[part.tag_ids[kept]]],
        vectors=vectors,
        vector_rows=None if vectors is None else rows,
        script_table=old.script_table,
        source=f"{old.source}, and {new.source}",
    )
