"""starter-matcher beside its teacher, MiniLM, from raw pairs of LCQMC's dev set to scores. Set OMP_NUM_THREADS=1."""

from sentence_transformers import SentenceTransformer

from benchmarks.faq_data import MINILM
from benchmarks.harness import make_parser, parse, race
from hf_lattice import Matcher, read_corpus


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--pairs", type=int, default=500)
    args = parse(parser)
    records = read_corpus(args.data / "lcqmc" / "dev.tsv").records[: args.pairs]
    pairs = [(record["text_a"], record["text_b"]) for record in records]
    matcher, minilm = Matcher(), SentenceTransformer(MINILM, device="cpu")

    def cosines() -> list[float]:
        vectors = minilm.encode([text for pair in pairs for text in pair], batch_size=64, normalize_embeddings=True)
        return (vectors[::2] * vectors[1::2]).sum(1).tolist()

    ours, theirs = (len(pairs) / seconds for seconds in race(args.rounds, lambda: matcher(pairs), cosines))
    print(f"pairs a second: ours {ours:.0f}, MiniLM {theirs:.0f}; {ours / theirs:.1f} times as many")


if __name__ == "__main__":
    main()
