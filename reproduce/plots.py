"""A table's rows as a dot plot: each seed, their mean, and the paper's score where there is one."""

import statistics
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from reproduce.results import Results
from reproduce.rows import Row


def plot(rows: list[Row], results: Results, label: str, path: Path) -> None:
    measured = [(row, scores) for row in rows if (scores := results.scores(row, "test", row.corpus.metric))]
    figure = Figure(figsize=(7, 1.2 + 0.35 * len(measured)), layout="constrained")
    axes, places = figure.subplots(), range(len(measured))
    seeds = [(score, place) for place, (_, scores) in enumerate(measured) for score in scores]
    axes.scatter([score for score, _ in seeds], [place for _, place in seeds], 14, "#9db7d5", label="One seed")
    axes.scatter([statistics.mean(scores) for _, scores in measured], places, 50, "#1f4e8c", label="Mean")
    if papers := {place: row.paper for place, (row, _) in enumerate(measured) if row.paper is not None}:
        axes.scatter(list(papers.values()), list(papers), 40, "#b3541e", marker="x", label="The paper")
    axes.set_yticks(places, [row.title for row, _ in measured])
    axes.set(xlabel=label, ylim=(len(measured) - 0.5, -0.5), axisbelow=True)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):  # The same bytes for the same results.
        figure.savefig(path, metadata={"Date": None, "Creator": None})
