"""GMN-BERT beside its encoder alone: raw pairs to scores against CrossEncoder, and Trainer's steps."""

import argparse
import tempfile
from functools import partial

from sentence_transformers import CrossEncoder

from benchmarks.harness import make_parser, parse, race
from benchmarks.training import bare_trainer, last_epoch
from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.io.quiet_loading import quiet_loading
from hf_lattice.lexicon.building import build_lexicon
from hf_lattice.train.recipe import Recipe, default_recipe


def run(args: argparse.Namespace, *, pairs: int | None, batch: int, steps: int) -> None:
    records = read_corpus(args.data / "lcqmc" / "dev.tsv").records[:pairs]
    recipe = Recipe(encoder=args.encoder).over(default_recipe("match", "encoder"))
    recipes, lexicon = [Recipe(model={"graph_layers": 0}).over(recipe), recipe], build_lexicon()
    with quiet_loading():
        cross = CrossEncoder(args.encoder, num_labels=1, device=args.device)
    with tempfile.TemporaryDirectory() as folder:
        trainers = [bare_trainer(own, lexicon, records[: batch * steps], batch, args.device, folder) for own in recipes]
        texts = [(row["text_a"], row["text_b"]) for row in records]
        rivals = [partial(trainer.pipe, texts) for trainer in trainers]
        theirs, plain, ours = race(args.rounds, partial(cross.predict, texts, show_progress_bar=False), *rivals)
        print(
            f"  {len(texts)} pairs: CrossEncoder {theirs:.2f} s, ours {ours:.2f} s, {ours / theirs:.2f} times the time"
        )
        print(f"  the encoder alone in our pipeline: {plain:.2f} s; GMN-BERT takes {ours / plain:.2f} times that")
        theirs, ours = race(args.rounds, *(partial(last_epoch, trainer) for trainer in trainers))
    print(
        f"  {steps} steps of {batch}: encoder {theirs:.3f} s, GMN-BERT {ours:.3f} s, {ours / theirs:.2f} times the time"
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--pairs", type=int, default=192)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--steps", type=int, default=1)
    args = parse(parser)
    run(args, pairs=args.pairs, batch=args.batch, steps=args.steps)


if __name__ == "__main__":
    main()
