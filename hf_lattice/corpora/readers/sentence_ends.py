"""Column files whose blank lines do not mark sentences: they have none, or each "token" is a whole sentence."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from hf_lattice.corpora.readers.tagged import Sentence
from hf_lattice.corpora.spans import parse_tag
from hf_lattice.io.reading import Reading

# In tokens: a file with no blank line at all, and a sentence among others.
UNBROKEN_FILE = 100
LONGEST_SENTENCE = 10_000
_ENDS = "。！？!?｡"
_CLOSING = _ENDS + "”’」』）)】》"


def _pieces(sentence: Sentence) -> Iterator[Sentence]:
    """Cuts after the mark that ends a sentence and any that close it, and never inside an entity."""
    cuts, ended = [0], False
    for index, (token, tag) in enumerate(zip(sentence.tokens, sentence.tags, strict=True)):
        if ended and token[:1] not in _CLOSING and parse_tag(tag)[0] in ("O", "B", "S"):
            cuts.append(index)
        ended = token[:1] in _ENDS or (ended and token[:1] in _CLOSING)
    for start, end in pairwise([*cuts, len(sentence.tokens)]):
        lines = sentence.token_lines and sentence.token_lines[start:end]
        yield Sentence(sentence.line_of(start), sentence.tokens[start:end], sentence.tags[start:end], None, lines)


def split_long(sentences: Sequence[Sentence], unbroken: bool, reading: Reading) -> Iterator[Sentence]:
    asked = reading.options.split_sentences
    limit = UNBROKEN_FILE if unbroken and len(sentences) == 1 else LONGEST_SENTENCE
    for sentence in sentences:
        long = len(sentence.tokens) > limit and sentence.text is None
        pieces = list(_pieces(sentence)) if asked or (asked is None and long) else []
        if len(pieces) > 1 and not asked:
            message = "sentences made by cutting at sentence ends, as no blank lines part them (--no-split-sentences)"
            reading.note("no_blank_lines", message, sentence.line, len(pieces))
        yield from pieces if len(pieces) > 1 else [sentence]


def note_untokenised(sentences: Sequence[Sentence], reading: Reading) -> None:
    """Label Studio's CoNLL export splits at spaces, so a Chinese entity's tag lands on its whole sentence or clause."""
    tokens = [token for sentence in sentences[:1000] for token in sentence.tokens]
    clauses = sum(len(token) for token in tokens if len(token) > 8 and not token.isascii())
    single = len(tokens) == len(sentences[:1000]) and any(len(t) > 2 and t[-1] in _ENDS for t in tokens)
    if single or 2 * clauses > sum(map(len, tokens)):
        message = "sentences in a file where each sentence or clause is one token, so a tag covers all of it"
        reading.note("untokenised", f"{message} (from Label Studio, use the JSON export)", count=len(sentences))
