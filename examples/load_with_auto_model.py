"""A label for each character, with nothing but torch and transformers.

python examples/load_with_auto_model.py CHECKPOINT TEXT
"""

import sys

from transformers import AutoModel, AutoTokenizer

checkpoint, text = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(checkpoint, trust_remote_code=True)
model = AutoModel.from_pretrained(checkpoint, trust_remote_code=True)

logits = model(**tokenizer([text], return_tensors="pt")).logits
for character, label in zip(text, logits[0, 1:-1].argmax(1).tolist(), strict=True):  # Without [CLS] and [SEP].
    print(character, model.config.id2label[label])
