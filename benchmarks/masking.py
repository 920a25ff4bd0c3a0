"""Masking beside Presidio with spaCy's Chinese model: details that leak, other characters hidden, and speed.

python -m benchmarks.masking

Presidio needs `pip install presidio-analyzer` and `python -m spacy download zh_core_web_md`. A detail leaks if any
letter or digit of it stays. On UNER and MSRA the details are the names of people.
"""

import argparse
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hf_lattice import Masker, Tagger, read_corpus
from hf_lattice.runtime.masker import ENTITY_BIAS

TEXTS = Path(__file__).parent / "masking_texts"
CORPORA = {"UNER": "uner_zh_gsdsimp/zh_gsdsimp-ud-test.iob2", "MSRA": "msra/msra_test_bio"}
_MARK = re.compile(r"⟦(\w+)\|(.*?)⟧", re.DOTALL)

Spans = list[tuple[int, int]]
Finder = Callable[[list[str]], list[Spans]]


class Example(NamedTuple):
    text: str
    details: list[tuple[int, int, str]]


def marked_texts(files: Sequence[Path]) -> Iterator[Example]:
    r"""A text on each line, with `\n` for a line break and each detail as `⟦LABEL|text⟧`."""
    for line in filter(None, (line for file in files for line in file.read_text("utf-8").split("\n"))):
        text, details, parts = "", [], _MARK.split(line.replace("\\n", "\n"))
        for plain, label, value in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
            text += plain + value
            details.append((len(text) - len(value), len(text), label))
        yield Example(text + parts[-1], details)


def names(path: Path) -> Iterator[Example]:
    for record in read_corpus(path).records:
        people = [(own["start"], own["end"], "PER") for own in record["entities"] if own["label"] == "PER"]
        yield Example(record["text"], people)


def score(examples: Sequence[Example], found: Sequence[Spans]) -> str:
    details, leaks, others, needless = Counter[str](), Counter[str](), 0, 0
    for (text, gold), spans in zip(examples, found, strict=True):
        hidden = {at for span in spans for at in range(*span)}
        for start, end, label in gold:
            details[label] += 1
            leaks[label] += any(text[at].isalnum() and at not in hidden for at in range(start, end))
        other = set(range(len(text))).difference(*(range(start, end) for start, end, _ in gold))
        others, needless = others + len(other), needless + len(other & hidden)
    by_label = ", ".join(f"{label} {leaks[label]}/{count}" for label, count in details.most_common())
    leaked = f"{leaks.total()} of {details.total()} leak ({leaks.total() / details.total():.1%})"
    return f"{leaked}, {needless / others:.2%} of the other characters hidden; {by_label}"


def presidio() -> Finder:
    """spaCy's people and places, and all of Presidio's recognizers of personal details that can be set to Chinese."""
    import tldextract
    from presidio_analyzer import AnalyzerEngine, RecognizerRegistry
    from presidio_analyzer import predefined_recognizers as predefined
    from presidio_analyzer.nlp_engine import NerModelConfiguration, SpacyNlpEngine

    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)  # It would fetch a list.
    labels = NerModelConfiguration(
        model_to_presidio_entity_mapping={"PERSON": "PERSON", **dict.fromkeys(("GPE", "LOC", "FAC"), "LOCATION")}
    )
    engine = SpacyNlpEngine([{"lang_code": "zh", "model_name": "zh_core_web_md"}], labels)
    engine.load()
    recognizers = [
        predefined.SpacyRecognizer(supported_language="zh"),
        predefined.PhoneRecognizer(supported_language="zh", supported_regions=("CN", "HK", "TW", "US", "GB")),
        predefined.EmailRecognizer(supported_language="zh"),
        predefined.CreditCardRecognizer(supported_language="zh"),
        predefined.IbanRecognizer(supported_language="zh"),
    ]
    registry = RecognizerRegistry(recognizers, supported_languages=["zh"])
    analyzer = AnalyzerEngine(registry, nlp_engine=engine, supported_languages=["zh"])
    entities = ["PERSON", "LOCATION", "PHONE_NUMBER", "EMAIL_ADDRESS", "CREDIT_CARD", "IBAN_CODE"]

    def find(texts: list[str]) -> list[Spans]:
        parsed = engine.process_batch(texts, "zh", batch_size=64)
        results = (analyzer.analyze(text, "zh", entities, nlp_artifacts=artifacts) for text, artifacts in parsed)
        return [[(own.start, own.end) for own in result] for result in results]

    return find


def timed(run: Callable[[list[str]], object], texts: list[str]) -> float:
    start = time.process_time()
    run(texts)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=os.environ.get("HF_LATTICE_DATA"), help="default: HF_LATTICE_DATA")
    parser.add_argument("--texts", type=Path, nargs="+", default=sorted(TEXTS.glob("*.txt")), help="marked texts")
    parser.add_argument("--model")
    parser.add_argument("--entity-bias", type=float, default=ENTITY_BIAS)
    parser.add_argument("--presidio", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    sets = {"Written texts": list(marked_texts(args.texts))}
    sets |= {name: list(names(args.data / path)) for name, path in CORPORA.items() if args.data}
    masker, tagger = Masker(args.model, entity_bias=args.entity_bias, threads=1), Tagger(args.model, threads=1)
    rival = presidio() if args.presidio else None
    for name, examples in sets.items():
        texts = [example.text for example in examples]
        size = sum(map(len, texts))
        print(f"{name}: {len(texts):,} texts, {size:,} characters")
        found = [[(own["start"], own["end"]) for own in result["entities"]] for result in masker(texts)]
        print(f"  Masker: {score(examples, found)}")
        rounds = [(timed(masker, texts), timed(tagger, texts)) for _ in range(args.rounds)]
        masking, tagging = map(min, zip(*rounds, strict=True))
        print(f"  Masker: {size / masking:,.0f} characters a CPU second, {tagging / masking:.0%} of tagging's speed")
        if rival:
            start = time.process_time()
            found = rival(texts)
            seconds = time.process_time() - start
            print(f"  Presidio: {score(examples, found)}")
            print(f"  Presidio: {size / seconds:,.0f} characters a CPU second, 1/{seconds / masking:.0f} of Masker's")


if __name__ == "__main__":
    main()
