"""Raw texts to entities with scores, beside what a user would otherwise run: a BERT in int8, and spaCy.

The first run exports and quantizes the BERT, which takes a minute or two, and keeps it in --cache.
"""

import argparse
import importlib.util
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoTokenizer

from benchmarks.harness import chunks, clock, load_encoder, make_parser, parse, race, weibo
from hf_lattice import Tagger
from hf_lattice.export.export import export_checkpoint
from hf_lattice.runtime.locating import ModelFiles
from hf_lattice.runtime.onnx_backend import OnnxGraph

SPACY = "zh_core_web_md"
BERT_SAMPLE = 8
"""BERT reads every eighth batch, since it would take most of a minute over them all."""


def quantized_bert(name: str, cache: Path) -> OnnxGraph:
    """The encoder after ONNX Runtime's BERT optimizer, with every matrix in int8, on one thread."""
    file = cache / f"{name.replace('/', '--')}-int8.onnx"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        bert, tokenizer = load_encoder(name, "cpu")
        bert.set_attn_implementation("eager")
        example = dict(tokenizer(["北京", "我在北京"], padding=True, return_tensors="pt"))
        sizes = bert.config.num_attention_heads, bert.config.hidden_size
        names = ["input_ids", "attention_mask", "token_type_ids"]
        with tempfile.TemporaryDirectory(dir=cache) as scratch, warnings.catch_warnings(action="ignore"):
            plain, small = Path(scratch, "plain.onnx"), Path(scratch, "int8.onnx")
            axes = {name: {0: "batch", 1: "tokens"} for name in names}
            fields = tuple(example[name] for name in names)
            torch.onnx.export(_States(bert), fields, plain, dynamo=False, input_names=names, dynamic_axes=axes)
            fused = optimize_model(str(plain), "bert", *sizes, opt_level=0).model
            fused.opset_import.add(domain="com.microsoft", version=1)
            quantize_dynamic(fused, small, weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": 1})
            small.replace(file)
    return OnnxGraph(str(file))


class _States(torch.nn.Module):
    def __init__(self, bert: torch.nn.Module) -> None:
        super().__init__()
        self.bert = bert
        self.eval()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.bert(input_ids=ids, attention_mask=mask, token_type_ids=types).last_hidden_state


def each(run: Callable[[Any], Any], items: list[Any]) -> Callable[[], Any]:
    return lambda: [run(item) for item in items]


def compare(args: argparse.Namespace, model: str) -> None:
    texts = [record["text"] for record in weibo(args.data, "dev")]
    size, timer = sum(map(len, texts)), time.process_time if args.cpu_time else clock
    ours, bert = Tagger(model, threads=1), quantized_bert(args.encoder, args.cache)
    tokenizer = AutoTokenizer.from_pretrained(args.encoder)

    def encode(batch: Any) -> dict[str, np.ndarray]:
        return dict(tokenizer(list(batch), padding=True, truncation=True, return_tensors="np"))

    sample = list(chunks(sorted(texts, key=len), 4))[BERT_SAMPLE // 2 :: BERT_SAMPLE]
    rivals: dict[str, tuple[Callable[[], Any], int]] = {
        "ours": (partial(ours, texts), size),
        f"{args.encoder}, int8, forward pass": (
            each(bert, [*map(encode, sample)]),
            sum(map(len, map("".join, sample))),
        ),
    }
    other = Tagger(args.against, threads=1) if args.against else None
    if other:
        rivals[args.against] = (partial(other, texts), size)
    if importlib.util.find_spec(SPACY):
        nlp = importlib.import_module(SPACY).load(enable=["ner"])
        rivals[f"{SPACY}, entities only"] = (lambda: [doc.ents for doc in nlp.pipe(texts)], size)
    else:
        print(f"spaCy is left out; to include it, run `python -m spacy download {SPACY}`")
    times = race(args.rounds, *(run for run, _ in rivals.values()), clock=timer)
    rates = [characters / seconds for (_, characters), seconds in zip(rivals.values(), times, strict=True)]
    print(f"Weibo dev, {size:,} characters, one thread\n  ours: {rates[0]:,.0f} characters/s")
    for name, rate in list(zip(rivals, rates, strict=True))[1:]:
        print(f"  {name}: {rate:,.0f} characters/s; ours is {rates[0] / rate:.2f} times faster")

    sentences = [text[:50] for text in texts if len(text) >= 50][:12]
    singles = [encode([text]) for text in sentences]
    own, theirs = race(args.rounds, each(ours, sentences), each(bert, singles), clock=timer)
    own, theirs = (1000 * seconds / len(sentences) for seconds in (own, theirs))
    print(f"One sentence of 50 characters: ours {own:.2f} ms, BERT {theirs:.1f} ms, {theirs / own:.1f} times faster")
    if other:
        own, theirs = race(5 * args.rounds, each(ours, sentences), each(other, sentences), clock=timer)
        print(f"  and {theirs / own:.2f} times as fast as {args.against}")

    if not args.cpu_time:
        one, two = race(args.rounds, partial(ours, texts * 8), partial(Tagger(model, threads=2), texts * 8))
        print(f"Two threads, on 8 copies: {8 * size / two:,.0f} characters/s, {one / two:.2f} times one thread")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("model", nargs="?", default="starter", help="a CGN; a checkpoint is exported in int8")
    parser.add_argument("--against", help="another export or bundled tagger, such as an earlier release's starter")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "hf_lattice" / "benchmarks")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; leaves out the two threads")
    torch.set_num_threads(1)
    args = parse(parser)
    with tempfile.TemporaryDirectory() as folder:
        files = ModelFiles(args.model, "ner")
        if not (ready := files.is_export or files.is_compact):
            export_checkpoint(args.model, folder, int8=True)
        compare(args, args.model if ready else folder)


if __name__ == "__main__":
    main()
