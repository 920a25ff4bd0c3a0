"""What a user does with checkpoints in a process that cannot import hf_lattice. Saves what it saw in seen.json.

python stranger.py CHECKPOINT...

One from the Hub is pushed back after training, under another name.
"""

import json
import sys
from pathlib import Path

sys.modules.update(dict.fromkeys(["hf_lattice", "jieba", "triton"]))

import torch  # noqa: E402
import transformers  # noqa: E402

TEXTS, OTHERS = ["希尔顿离开北京机场了", "张三在北京工作"], ["如何还钱", "张三工作在北京"]


def load(auto, name):
    return getattr(transformers, auto).from_pretrained(name, trust_remote_code=True)


def use(name, scratch):
    push_to = None if Path(name).exists() else f"{name}-tuned"
    tokenizer, whole = load("AutoTokenizer", name), load("AutoModel", name)
    ner = whole.config.model_type == "cgn"
    task = "token-classification" if ner else "text-classification"
    model = load("AutoModelForTokenClassification" if ner else "AutoModelForSequenceClassification", name)
    sides = [TEXTS] if ner else [TEXTS, OTHERS]
    inputs = tokenizer(*sides, padding=True, return_tensors="pt")
    before = model(**inputs).logits
    assert torch.equal(whole(**inputs).logits, before) and whole(**inputs).last_hidden_state.dim() == 3
    asked = TEXTS if ner else [{"text": a, "text_pair": b} for a, b in zip(*sides, strict=True)]
    pipe = transformers.pipeline(task, model=name, trust_remote_code=True)
    seen = {
        "logits": before.tolist(),
        "answers": pipe(asked),
        "modules": [type(part).__module__ for part in (model, tokenizer, pipe)],
    }

    rows = [dict(tokenizer(*row)) for row in zip(*sides, strict=True)]
    rows = [row | {"labels": [-100, 1, 2, *[0] * (len(row["input_ids"]) - 4), -100] if ner else 0} for row in rows]
    collator = (transformers.DataCollatorForTokenClassification if ner else transformers.DataCollatorWithPadding)(
        tokenizer
    )
    args = transformers.TrainingArguments(
        scratch, max_steps=2, learning_rate=0.01, use_cpu=True, save_strategy="no", disable_tqdm=True
    )
    trainer = transformers.Trainer(model, args, collator, rows, processing_class=tokenizer)
    trainer.train()
    after = model.eval()(**inputs).logits
    assert not torch.allclose(after, before) and trainer.predict(rows).predictions.shape == after.shape
    trainer.save_model(f"{scratch}/{scratch}-tuned")
    if push_to:
        model.push_to_hub(push_to)
        tokenizer.push_to_hub(push_to)
    for copy in filter(None, [f"{scratch}/{scratch}-tuned", push_to]):
        reloaded = load("AutoModel", copy)(**load("AutoTokenizer", copy)(*sides, padding=True, return_tensors="pt"))
        assert torch.equal(reloaded.logits, after)
        assert type(transformers.pipeline(task, model=copy, trust_remote_code=True)).__name__ == type(pipe).__name__
    return seen


if __name__ == "__main__":
    Path("seen.json").write_text(json.dumps([use(name, f"scratch-{at}") for at, name in enumerate(sys.argv[1:])]))
