"""Scores as text for a terminal."""

import unicodedata
from collections.abc import Sequence

from hf_lattice.tasks.task import TEXT_KEYS, Report

_SHOWN = 3


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _aligned(heading: str, rows: Sequence[tuple[str, str]]) -> list[str]:
    """Each row is a name, which may be Chinese, and its numbers."""
    named = [("", heading), *((name if name.isprintable() else repr(name), numbers) for name, numbers in rows)]
    width = max(_width(name) for name, _ in named)
    return [name + " " * (width - _width(name)) + numbers for name, numbers in named]


def score_table(scores: Report) -> str:
    if "by_type" not in scores:
        width = max(10, *map(len, scores))
        return "\n".join(
            f"{name:<{width}} {value:.4f}" if isinstance(value, float) else f"{name:<{width}} {value}"
            for name, value in scores.items()
            if isinstance(value, int | float)
        )
    rows = [*scores["by_type"].items(), *scores.get("by_mention", {}).items(), (f"all ({scores['mode']})", scores)]
    numbers = "{precision:>11.4f}{recall:>8.4f}{f1:>8.4f}{support:>10}".format_map
    lines = _aligned("  precision  recall      f1  entities", [(name, numbers(row)) for name, row in rows])
    if scores["left_out"]:
        lines.append(f"{scores['left_out']} entities overlap a longer one and were left out")
    return "\n".join(lines)


def comparison_table(comparison: Report, metric: str) -> str:
    rows = [*comparison["by_label"].items(), (f"all ({metric})", comparison["overall"])]
    numbers = "{model:>8.4f}{against:>9.4f}{difference:>+12.4f}  {interval[0]:+.4f} to {interval[1]:+.4f}".format_map
    cells = [(name, numbers(row) + " *" * row["conclusive"]) for name, row in rows]
    lines = _aligned("   model  against  difference  95% interval (* beyond chance)", cells)
    for kind in ("better", "worse"):
        lines.append(f"Texts that got {kind}: {len(comparison[kind])}")
        for case in comparison[kind][:_SHOWN]:
            texts = (repr(case[key][:40]) for key in TEXT_KEYS if key in case)
            lines.append(f"  line {case['line']}: {' '.join(texts)}")
    return "\n".join([*lines, comparison["conclusion"]])
