"""What the benchmarks share: their flags, the corpora, and timing rivals in turn."""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from hf_lattice.corpora.corpus import read_corpus
from hf_lattice.io.quiet_loading import quiet_loading
from hf_lattice.train.provenance import processor

BERT = "google-bert/bert-base-chinese"


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=os.environ.get("HF_LATTICE_DATA"), help="default: HF_LATTICE_DATA")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--encoder", default=BERT)
    return parser


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    args = parser.parse_args()
    if args.data is None:
        parser.error("name the folder of corpora with --data or HF_LATTICE_DATA")
    device = torch.cuda.get_device_name() if args.device.startswith("cuda") else processor()
    print(f"{device}, {torch.get_num_threads()} threads, torch {torch.__version__}, median of {args.rounds} rounds")
    return args


def weibo(data: Path, split: str) -> list[dict[str, Any]]:
    return read_corpus(data / "weibo" / f"weiboNER_2nd_conll.{split}").records


def load_encoder(name: str, device: str) -> tuple[Any, Any]:
    with quiet_loading():
        return AutoModel.from_pretrained(name).eval().to(device), AutoTokenizer.from_pretrained(name)


def chunks(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def clock() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def race(
    rounds: int, *rivals: Callable[[], Any], warm_up: bool = True, clock: Callable[[], float] = clock
) -> list[float]:
    """Each rival's median time. They take turns, so that a slow spell of the machine falls on all alike.

    A rival that returns a float has timed itself.
    """
    times: list[list[float]] = [[] for _ in rivals]
    for _ in range(rounds + warm_up):
        for rival, own in zip(rivals, times, strict=True):
            start = clock()
            result = rival()
            own.append(result if isinstance(result, float) else clock() - start)
    return [statistics.median(own[warm_up:]) for own in times]
