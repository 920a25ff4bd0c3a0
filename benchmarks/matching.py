"""GMN-BERT beside its encoder alone: raw pairs to scores against CrossEncoder, and a training step."""

from functools import partial
from typing import Any

import torch
from sentence_transformers import CrossEncoder

from benchmarks.harness import make_parser, parse, race
from hf_lattice.data.checkpoints import make_pipeline
from hf_lattice.data.corpus import read_corpus
from hf_lattice.data.lexicon_building import build_lexicon
from hf_lattice.data.pretrained import quiet_loading
from hf_lattice.train.recipe import default_recipe, read_recipe
from hf_lattice.train.setup import new_model
from hf_lattice.train.trainer import collate, examples_of


def step(model: Any, optimizer: torch.optim.Optimizer, batch: dict[str, torch.Tensor]) -> None:
    model.train()(**batch).loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--pairs", type=int, default=192)
    args = parse(parser)
    records = read_corpus(args.data / "lcqmc" / "dev.tsv").records[: args.pairs]
    recipe = read_recipe("lcqmc").over(default_recipe("match", True))
    recipe.encoder, lexicon = args.encoder, build_lexicon()
    model, tokenizer = new_model("match", recipe, lexicon, records)
    with quiet_loading():
        cross = CrossEncoder(args.encoder, num_labels=1, device=args.device)
    pipe, pairs = (
        make_pipeline(model.eval(), tokenizer, args.device),
        [(row["text_a"], row["text_b"]) for row in records],
    )
    theirs, ours = race(args.rounds, partial(cross.predict, pairs, show_progress_bar=False), partial(pipe, pairs))
    print(f"  {len(pairs)} pairs: CrossEncoder {theirs:.2f} s, ours {ours:.2f} s, {ours / theirs:.2f} times the time")

    recipe.model["graph_layers"] = 0
    plain = new_model("match", recipe, lexicon, records)[0].to(args.device)
    examples = sorted(examples_of(model.config, tokenizer, records), key=lambda example: example.tokens)
    batch = {
        name: field.to(args.device) for name, field in collate(tokenizer, examples[len(examples) // 2 :][:32]).items()
    }
    steps = [partial(step, own, torch.optim.AdamW(own.parameters(), 1e-5, fused=True), batch) for own in (plain, model)]
    theirs, ours = race(args.rounds, *steps)
    print(f"  a training step of 32: encoder {theirs:.2f} s, GMN-BERT {ours:.2f} s, {ours / theirs:.2f} times the time")


if __name__ == "__main__":
    main()
