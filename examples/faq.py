"""Answers a question from a FAQ file, through a search index, with the bundled matcher or a named one.

python examples/faq.py [CHECKPOINT] examples/data/faq.tsv QUESTION
"""

import sys

from hf_lattice import SearchIndex

*checkpoint, path, question = sys.argv[1:]
index = SearchIndex.build(path, model=checkpoint[0] if checkpoint else None)
results = index.search(question, top=1)
for best in results:
    print(f"Nearest question ({best['score']:.2f}): {best['text']}")
    print(best.get("answer", "It has no answer."))
if not results:
    print("None is near enough.")
