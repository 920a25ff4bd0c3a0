"""The CRF beside pytorch-crf, on Weibo's lengths and its 33 tags, and what many entity types cost a whole tagger."""

import argparse
from functools import partial

import torch
import torchcrf

from benchmarks.harness import chunks, make_parser, parse, race, weibo
from hf_lattice.models.configuration_cgn import CGNConfig
from hf_lattice.models.infer_tags import bio_labels
from hf_lattice.models.layers_crf import CRF
from hf_lattice.models.modeling_cgn import CGNModel

TYPES, TAGS = 8, 33


def compare(lengths: list[int], size: int, device: str, rounds: int) -> None:
    ours, theirs = CRF(types=TYPES).to(device), torchcrf.CRF(TAGS, batch_first=True).to(device)
    outside, batches = torch.arange(TAGS, device=device) == 0, []
    for own in chunks(lengths, size):
        mask = (torch.arange(max(own)) < torch.tensor(own)[:, None]).to(device)
        emissions = torch.randn(*mask.shape, TAGS, device=device, requires_grad=True)
        batches.append((emissions, mask, mask[:, :, None] | outside, torch.zeros_like(mask, dtype=torch.long)))
    times = race(
        rounds,
        lambda: [theirs(scores, tags, mask).backward() for scores, mask, _, tags in batches],
        lambda: [ours.loss(scores, allowed, outside).sum().backward() for scores, _, allowed, _ in batches],
        torch.no_grad()(lambda: [theirs.decode(scores, mask) for scores, mask, _, _ in batches]),
        lambda: [ours.decode(scores, allowed).tags.tolist() for scores, _, allowed, _ in batches],
    )
    print(
        f"  batch {size}, times faster: loss with backward {times[0] / times[1]:.1f}, "
        f"decoding with probabilities {times[2] / times[3]:.1f}"
    )


@torch.no_grad()
def many_types(device: str, rounds: int) -> None:
    """Untrained taggers of the default size on 16 texts of 50 characters, with a word at every other position.

    Viterbi prunes best when all transitions are equal, and not at all when they differ by more than the emissions.
    """
    ids = torch.randint(4, 1000, (16, 52), device=device)
    lengths = torch.tensor([2, 0] * 25 + [0, 0], device=device)[None, :, None].expand(16, -1, -1)
    fields = {"input_ids": ids, "attention_mask": ids > 0, "lattice_ids": ids[:, :, None], "lattice_lengths": lengths}
    sizes, taggers = {"vocab_size": 1000, "num_words": 1000, "num_word_vectors": 1000, "word_vector_size": 128}, []
    for types, spread in ((20, 0.0), (200, 0.0), (200, 3.0), (3, None), (300, None)):
        labels = dict(enumerate(bio_labels(map(str, range(types)))))
        config = CGNConfig(id2label=labels, decoder="span" if spread is None else "crf", **sizes)
        taggers.append(CGNModel(config).eval().to(device))
        if spread is not None:
            taggers[-1].crf.transitions.normal_(std=spread)
    few, best, worst, three, hundreds = race(rounds, *(partial(tagger.decode, **fields) for tagger in taggers))
    print(f"  With the CRF, 200 types take from {best / few:.1f} to {worst / few:.1f} times as long to tag as 20")
    print(f"  With spans, 300 types take {hundreds / three:.2f} times as long as 3")


def run(args: argparse.Namespace) -> None:
    lengths = sorted(len(record["text"]) for record in weibo(args.data, "train"))
    for size in (10, 64):
        compare(lengths, size, args.device, args.rounds)
    many_types(args.device, args.rounds)


if __name__ == "__main__":
    run(parse(make_parser(__doc__)))
