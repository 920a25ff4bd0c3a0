"""The GPU rows: a Weibo epoch, bulk tagging of MSRA, the CRF, and GMN-BERT. `--device cpu` tries the script out."""

import argparse
import copy
import statistics
import tempfile
from functools import partial
from typing import Any

import torch
import torchcrf
from torch.nn import functional
from transformers import AutoModelForTokenClassification, pipeline

from benchmarks import crf as crf_benchmark
from benchmarks import matching
from benchmarks.harness import chunks, make_parser, parse, race, weibo
from benchmarks.training import epoch_trainer, timed_epochs
from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.io.quiet_loading import quiet_loading
from hf_lattice.models.cgn_attention import GraphAttention
from hf_lattice.models.cgn_graphs import Layout
from hf_lattice.models.modeling_cgn import CGNModel
from hf_lattice.runtime.checkpoints import make_pipeline
from hf_lattice.train.trainer import LatticeTrainer, collate


def dense_layer(layer: GraphAttention, graph: int, nodes: torch.Tensor, adjacency: torch.Tensor) -> torch.Tensor:
    """`[batch, nodes, inputs]` to `[batch, nodes, heads, size]`, through an n-by-n score matrix for each head."""
    projected = (nodes @ layer.weight[graph].T).unflatten(2, (layer.heads, layer.size)).transpose(1, 2)
    left, right = (projected @ half[graph, :, :, None] for half in layer.attention)
    scores = functional.leaky_relu(left + right.transpose(2, 3), 0.1).masked_fill(~adjacency[:, None], -1e4)
    return (scores.softmax(3).to(projected.dtype) @ projected).transpose(1, 2)


def dense_attend(model: CGNModel, lattice: Layout, chars: torch.Tensor, words: torch.Tensor) -> Any:
    """`CGNModel._attend` with an adjacency matrix for each sentence and graph, and the graphs taken one by one."""
    char_rows = (lattice.chars.diff(prepend=lattice.chars[:1]) > 1).cumsum(0)
    rows = torch.cat([char_rows, char_rows[torch.searchsorted(lattice.chars, lattice.starts)]])
    owned = functional.one_hot(rows)
    slots, flat = (owned.cumsum(0) * owned).sum(1) - 1, torch.cat([chars, words.to(chars.dtype)])
    nodes = flat.new_zeros(owned.shape[1], int(slots.max()) + 1, flat.shape[1]).index_put((rows, slots), flat)
    graphs, outputs = len(model.config.graphs), []
    targets, sources = lattice.targets // graphs, lattice.sources // graphs
    matrices = torch.zeros(graphs, *nodes.shape[:2], nodes.shape[1], dtype=torch.bool, device=nodes.device)
    matrices[lattice.targets % graphs, rows[targets], slots[targets], slots[sources]] = True
    for graph, adjacency in enumerate(matrices):
        hidden = functional.elu(dense_layer(model.first_layer, graph, nodes, adjacency)).flatten(2)
        outputs.append(functional.elu(dense_layer(model.last_layer, graph, hidden, adjacency).mean(2)))
    return torch.stack(outputs, 2)[char_rows, slots[: len(chars)]], ()


def dense_epoch(model: CGNModel, crf: torchcrf.CRF, trainer: LatticeTrainer) -> None:
    """The gold tags are all O, which costs pytorch-crf the same as any others."""
    optimizer = torch.optim.SGD([*model.parameters(), *crf.parameters()], lr=1e-3)
    for indices in chunks(list(trainer._get_train_sampler()), trainer.args.train_batch_size):
        fields = collate(trainer.pipe.tokenizer, [trainer.train_dataset[index] for index in indices])
        batch: dict[str, Any] = {name: field.to(model.device) for name, field in fields.items() if name != "labels"}
        emissions = model.emit(model.encode(**batch))
        (-crf(emissions, torch.zeros_like(batch["input_ids"]), batch["attention_mask"].bool(), "mean")).backward()
        optimizer.step()
        optimizer.zero_grad()


def race_epochs(args: argparse.Namespace, trainer: LatticeTrainer) -> None:
    dense = copy.deepcopy(trainer.model).to(args.device).train()
    dense._attend = partial(dense_attend, dense)
    crf = torchcrf.CRF(len(dense.bio.label_of_tag), batch_first=True).to(args.device)
    firsts = []

    def train() -> float:
        seconds = timed_epochs(trainer)
        firsts.append(seconds[0])
        return seconds[-1]

    theirs, ours = race(args.rounds, partial(dense_epoch, dense, crf, trainer), train)
    print(f"  a Weibo epoch: dense {theirs:.2f} s, ours {ours:.2f} s, {theirs / ours:.1f} times faster")
    print(f"  a run's first epoch, which records its steps: {statistics.median(firsts[1:]):.2f} s")


def race_tagging(args: argparse.Namespace, trainer: LatticeTrainer) -> None:
    texts = [record["text"] for record in read_corpus(args.data / "msra" / "msra_test_bio").records[: args.limit]]
    with quiet_loading():
        bert = AutoModelForTokenClassification.from_pretrained(
            args.encoder, id2label={0: "O", 1: "B-X"}, dtype=torch.bfloat16
        )
        torch.nn.init.constant_(bert.classifier.bias[0], 10.0)  # An untrained head would find entities everywhere.
    stock = pipeline(
        "token-classification", bert, tokenizer=args.encoder, device=args.device, aggregation_strategy="simple"
    )
    pipe = make_pipeline(trainer.model, trainer.pipe.tokenizer, args.device)
    theirs, ours = race(args.rounds, partial(stock, sorted(texts, key=len), batch_size=64), partial(pipe, texts))
    print(
        f"  tagging MSRA test: stock BERT pipeline {theirs:.2f} s, ours {ours:.2f} s, {theirs / ours:.1f} times faster"
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--lexicon", help="a built lexicon, in place of the recipe's own")
    parser.add_argument("--limit", type=int, help="use only this many sentences or pairs")
    parser.set_defaults(device="cuda")
    args = parse(parser)
    torch.backends.cuda.enable_cudnn_sdp(False)  # As our commands do; the rivals would lose by it too.
    with tempfile.TemporaryDirectory() as folder:
        records = weibo(args.data, "train")[: args.limit]
        for name in ("weibo-paper", "weibo-scratch"):
            print(name)
            trainer = epoch_trainer(name, args.lexicon, records, args.device, folder)
            if name == "weibo-paper":
                race_epochs(args, trainer)
            else:
                print(f"  a Weibo epoch: {timed_epochs(trainer)[-1]:.2f} s")
            race_tagging(args, trainer)
    print("The CRF")
    crf_benchmark.run(args)
    print("GMN-BERT")
    matching.run(args, pairs=args.limit, batch=128, steps=20)


if __name__ == "__main__":
    main()
