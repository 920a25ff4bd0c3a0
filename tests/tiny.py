"""Tiny models with random weights, and the few sentences that they can be fitted to."""

import numpy as np
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from hf_lattice import Lexicon, NerPreprocessor, PairPreprocessor
from hf_lattice.models.infer_tags import bio_labels
from hf_lattice.models.tokenization_lattice import SPECIAL_TOKENS
from hf_lattice.train.setup import assemble, extend_vocab
from hf_lattice.train.trainer import collate

WORDS = [
    "希尔",
    "希尔顿",
    "离开",
    "北京",
    "北京机场",
    "机场",
    "天气",
    "今天",
    "工作",
    "怎么",
    "还款",
    "如何",
    "还钱",
    "哈哈",
    "哈哈哈",
]
TINY_BERT = {
    "model_type": "bert",
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
    "max_position_embeddings": 256,
}
TINY_BILSTM = {"encoder_type": "bilstm", "embedding_size": 12, "encoder_hidden_size": 16}
TINY_SENTENCES = TINY_BILSTM | {"sentence_size": 6, "sentence_hidden_size": 8, "num_sounds": 50, "conflict_rules": True}


def sentence(text, *entities):
    spans = [
        {"start": text.index(word), "end": text.index(word) + len(word), "label": label} for word, label in entities
    ]
    return {"text": text, "entities": spans}


SENTENCES = [
    sentence("希尔顿离开北京机场了", ("希尔顿", "PER"), ("北京机场", "LOC")),
    sentence("张三在北京工作", ("张三", "PER"), ("北京", "LOC")),
    sentence("张三 在 北京 工作", ("张三", "PER"), ("北京", "LOC")),
    sentence("今天天气很好。今天天气很好。"),
    sentence("天气很好。张三在北京", ("张三", "PER"), ("北京", "LOC")),
    sentence("京", ("京", "LOC")),
]
PAIRS = [
    {"text_a": "怎么还款", "text_b": "如何还钱", "label": 1},
    {"text_a": "今天天气很好", "text_b": "如何还钱", "label": 0},
    {"text_a": "张三在北京工作", "text_b": "张三工作在北京", "label": 1},
    {"text_a": "怎么还款", "text_b": "希尔顿离开北京机场了", "label": 0},
]
CHARACTERS = sorted(set("".join(WORDS + [row["text"] for row in SENTENCES]) + "abc0123"))


def tiny_lexicon(words=WORDS):
    """The last three words have no vector."""
    return Lexicon(
        words,
        frequencies=[10**index % 9973 for index in range(len(words))],
        tags=[["n", "v", None][index % 3] for index in range(len(words))],
        vectors=np.random.default_rng(0).normal(size=(len(words) - 3, 6)),
    )


def _tiny(task, settings, tokenizer):
    torch.manual_seed(0)
    vocab = extend_vocab({}, [*SPECIAL_TOKENS.values(), *CHARACTERS], 0)
    model, tokenizer = assemble(task, settings, tiny_lexicon(), vocab, tokenizer)
    with torch.no_grad():
        for parameter in model.parameters():
            if not parameter.any():  # What starts at zero would hide a fault.
                parameter.normal_(std=0.3)
    return model.eval(), tokenizer


def tiny_cgn(types=("PER", "LOC"), **config):
    sizes = {"embedding_size": 12, "hidden_size": 16, "gat_heads": 2, "gat_head_size": 4, "gat_output_size": 12}
    return _tiny("ner", {"id2label": dict(enumerate(bio_labels(types))), **sizes, **config}, {})


def tiny_gmn(segmenters=(), **config):
    sizes = {"hidden_size": 12, "perspectives": 3, "encoder_layers": 1, "encoder_heads": 2, "max_length": 256}
    return _tiny("match", sizes | config, {"segmenters": segmenters})


def labelled_batch(model, tokenizer, records=None):
    if model.config.model_type == "gmn":
        return collate(tokenizer, PairPreprocessor(tokenizer).examples(records or PAIRS))
    preprocessor = NerPreprocessor(tokenizer, model.config.label2id)
    return collate(tokenizer, [example for record in records or SENTENCES for example in preprocessor.examples(record)])


def fit(model, tokenizer, records=None, steps=120):
    """Fits the model, without dropout, and returns its last loss."""
    batch, optimizer = labelled_batch(model, tokenizer, records), torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(steps):
        loss = model.eval()(**batch).loss
        if loss < 0.005:
            break
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss.item()


def save_tiny_bert(folder, **config):
    """A stand-in for a pretrained encoder. It lacks the space and the character 三."""
    tokens = ["[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##ing", *sorted(set(CHARACTERS) - set(" 三"))]
    torch.manual_seed(1)
    settings = {name: value for name, value in TINY_BERT.items() if name != "model_type"}
    BertModel(BertConfig(vocab_size=len(tokens), **settings, **config)).save_pretrained(folder)
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(folder)
    return str(folder)
