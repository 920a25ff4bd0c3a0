"""Masks names, phone numbers, ID numbers, e-mail addresses and URLs in a document.

python examples/mask_personal_details.py DOCUMENT
python examples/mask_personal_details.py --measure LABELLED_CORPUS

No model finds every name. Measure on text like your own, and have someone read the result before it is shared.
"""

import argparse

from hf_lattice import Tagger, load_corpus
from hf_lattice.io.text_files import read_text

PATTERNS = ["phone", "id", "email", "url"]

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("file")
parser.add_argument("--measure", action="store_true", help="the file is a labelled corpus: count the names missed")
parser.add_argument("--model", help="default: the starter")
parser.add_argument("--names", nargs="+", default=["PER", "NAME", "PER.NAM"], help="the labels that mean a name")
parser.add_argument("--entity-bias", type=float, default=3.0, help="higher misses fewer names, and masks more else")
args = parser.parse_args()

tagger = Tagger(args.model, patterns=PATTERNS, entity_bias=args.entity_bias)
if not set(args.names) & set(tagger.labels):
    parser.error(f"choose --names among the model's labels: {', '.join(tagger.labels)}")
private = {*args.names, *map(str.upper, PATTERNS)}

if args.measure:
    corpus = list(load_corpus(args.file))
    names = missed = needless = others = 0
    for record, entities in zip(corpus, tagger([record["text"] for record in corpus]), strict=True):
        masked = {at for own in entities if own["label"] in private for at in range(own["start"], own["end"])}
        spans = [range(own["start"], own["end"]) for own in record["entities"] if own["label"] in args.names]
        names += len(spans)
        missed += sum(not masked.issuperset(span) for span in spans)
        other = set(range(len(record["text"]))).difference(*spans)
        needless, others = needless + len(masked & other), others + len(other)
    if not names:
        parser.error(f"{args.file} has no entity labelled {' or '.join(args.names)}; give its label with --names")
    print(f"{missed:,} of {names:,} names ({missed / names:.1%}) were left visible, whole or in part")
    print(f"{needless / max(1, others):.2%} of the other characters were masked")
else:
    text, done = read_text(args.file), 0
    for entity in tagger(text):
        if entity["label"] in private:
            print(text[done : entity["start"]], f"[{entity['label']}]", sep="", end="")
            done = entity["end"]
    print(text[done:], end="")
