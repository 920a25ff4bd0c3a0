"""Teaches a tagger new words, and a label that it has never seen, with no training.

python examples/domain_dictionary.py CHECKPOINT OUTPUT
"""

import sys

from transformers import pipeline

checkpoint, output = sys.argv[1:]
ner = pipeline("token-classification", model=checkpoint, trust_remote_code=True)
ner.tokenizer.add_words(["早高峰", "拥堵指数"])  # These only enter the lattice.
ner.tokenizer.add_words(["南北高架", "延安高架"], label="ROAD")  # These also come back as entities.
ner.save_pretrained(output)

for entity in pipeline("token-classification", model=output, trust_remote_code=True)("早高峰时上海的南北高架很堵"):
    print(entity["word"], entity["entity_group"])
