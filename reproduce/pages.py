"""The results page, its plots and all model cards, from the recorded results alone."""

import json
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from hf_lattice.hub.card import render_base_card, render_card
from hf_lattice.runtime.locating import BUNDLED
from reproduce.results import ROOT, Results, mean_and_spread
from reproduce.rows import ROWS, TABLES, Row

_PLOTS = {"ablation": "Test F1 on Weibo", "inputs": "Test accuracy on LCQMC"}


def texts(results: Results) -> dict[str, str]:
    """The page and the cards, by their paths in the repository. A recipe's card is that of its first run."""

    def score(row: Row, split: str, *keys: str) -> str:
        return mean_and_spread(results.scores(row, split, *(keys or [row.corpus.metric])))

    base, starter = (
        json.loads((BUNDLED / file).read_bytes()) for file in ("base/pretraining.json", "starter/metrics.json")
    )
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    page = environment.from_string(Path(__file__).with_name("results.md.jinja").read_text("utf-8")).render(
        tables=TABLES,
        rows=ROWS,
        runs=results.runs,
        score=score,
        starter=starter,
    )
    base["license"], starter["run"]["corpus"] = {"license": "apache-2.0"}, "public corpora and model-labelled text"
    template = Path(__file__).with_name
    cards = {
        "hf_lattice/pretrained/base/README.md": render_base_card(base, template("base.md.jinja")),
        "hf_lattice/pretrained/starter/README.md": render_card(
            starter, "starter", template=template("starter.md.jinja"), license="cc-by-sa-4.0"
        ),
    }
    card = environment.from_string(template("matcher").joinpath("card.md.jinja").read_text("utf-8"))
    scores = json.loads((BUNDLED / "starter-matcher/metrics.json").read_bytes())
    cards["hf_lattice/pretrained/starter-matcher/README.md"] = card.render(scores)
    for row in ROWS.values():
        if row.recipe and (runs := results.runs(row)):
            cards.setdefault(f"model_cards/{row.recipe}.md", render_card(runs[0], row.name))
    return {"docs/results.md": page, **cards}


def write_pages(results: Results) -> None:
    for name, text in texts(results).items():
        (ROOT / name).write_text(text, "utf-8")
    try:
        from reproduce.plots import plot
    except ModuleNotFoundError as error:
        raise SystemExit('The page is written. Its plots need matplotlib: pip install ".[reproduce]"') from error
    for table, label in _PLOTS.items():
        plot(TABLES[table], results, label, ROOT / "docs" / f"{table}.svg")
