"""Answers a question from a FAQ file, by ranking its questions.

python examples/faq.py CHECKPOINT examples/data/faq.tsv QUESTION
"""

import csv
import sys

from transformers import pipeline

checkpoint, path, question = sys.argv[1:]
with open(path, encoding="utf-8-sig", newline="") as file:
    faq = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

matcher = pipeline("text-classification", model=checkpoint, trust_remote_code=True)
best = matcher.rank(question, [entry["question"] for entry in faq])[0]
print(f"Nearest question ({best['score']:.2f}): {best['text']}")
print(faq[best["index"]]["answer"] if best["score"] >= matcher.model.config.threshold else "None is near enough.")
