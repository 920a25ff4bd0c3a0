"""Model cards, made from `metrics.json` or `pretraining.json` alone."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import yaml
from huggingface_hub import EvalResult, ModelCardData, metadata_load
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from transformers.utils import cached_file

from hf_lattice.hub.privacy import public_run
from hf_lattice.models.configuration_version import OLDEST_TRANSFORMERS
from hf_lattice.tasks import get_task
from hf_lattice.tasks.task import Report

_TEMPLATE = Path(__file__).with_name("card.md.jinja")
_BASE_TEMPLATE = Path(__file__).with_name("base_card.md.jinja")
_SCORES = ("precision", "recall", "accuracy", "f1", "spearman", "pearson")
_LICENSE_NAMES = {"apache-2.0": "Apache 2.0", "cc-by-sa-4.0": "CC BY-SA 4.0", "mit": "MIT"}


def plain(text: object) -> str:
    """Text that Markdown and HTML both show as it is, on one line."""
    return re.sub(r"[\\`*_\[\]<>|&~$!#@:]", lambda found: f"&#{ord(found[0])};", " ".join(str(text).split()))


def literal(value: object) -> str:
    """One line of JSON, for a code block."""
    return re.sub(
        "[<>`\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False)
    )


def dataset_id(name: str) -> str:
    """The Hub refuses a card unless each `dataset.type` has the form of a repo's id, in ASCII."""
    if re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", name, re.ASCII):
        return name
    return "-".join(re.findall(r"[\w-]+", re.sub(r"\.\w+$", "", name), re.ASCII)) or "private-corpus"


def license_of(model: str | None) -> dict[str, str]:
    """The licence fields of a model's card, or else those that it inherited itself. Empty if it names none."""
    with suppress(OSError, ValueError, yaml.YAMLError):
        metadata = (metadata_load(cached_file(model, "README.md")) if model else None) or {}
        if metadata.get("license"):
            return {key: metadata[key] for key in ("license", "license_name", "license_link") if key in metadata}
    with suppress(OSError, ValueError, KeyError):
        return dict(json.loads(Path(model, "metrics.json").read_bytes())["run"]["license"]) if model else {}
    return {}


def render_card(metrics: Report, name: str, *, template: Path = _TEMPLATE, license: str | None = None) -> str:
    """Another `template` may extend ours. `license` takes the place of the inherited one."""
    run = public_run(metrics["run"])
    task, corpus = get_task(run["task"]), run["corpus"] or "a private corpus"
    splits = {split: metrics[split] for split in ("dev", "test") if split in metrics}
    sources = {split: _source(run["data"][split], corpus) for split in splits}
    shown = [score for score in _SCORES if splits and all(score in scores for scores in splits.values())]
    results = [
        EvalResult(
            task.pipeline_tag, dataset_id(source), source, score, round(splits[split][score], 4), dataset_split=split
        )
        for split, source in sources.items()
        for score in shown
    ]
    start, inherited = run["from"] or run["encoder"], run.get("license", {})
    header = ModelCardData(
        language="zh",
        library_name="transformers",
        pipeline_tag=task.pipeline_tag,
        tags=["hf-lattice", task.model_type, "word-lattice"],
        base_model=start if start and "/" in start else None,
        model_name=name,
        eval_results=results or None,
        **({"license": license} if license else inherited),
    )
    terms = str(inherited.get("license_name") or inherited.get("license") or "")
    scored = {"splits": splits, "sources": sources, "shown": shown, "metrics": metrics, "corpus": corpus}
    origin = {"start": start, "inherited": _LICENSE_NAMES.get(terms, terms), "share_alike": "-sa-" in terms}
    return _template(template).render(header=header.to_yaml(), name=name, run=run, task=task, **scored, **origin)


def render_base_card(report: Mapping[str, object], template: Path = _BASE_TEMPLATE) -> str:
    """`report` is what `pretraining.json` holds. Another `template` may extend ours."""
    return _template(template).render(**report)


def _template(path: Path) -> Template:
    loader = FileSystemLoader([path.parent, _TEMPLATE.parent])
    environment = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"plain": plain, "literal": literal, "percent": lambda value: f"{100 * value:.2f}"}
    return environment.get_template(path.name, globals={"oldest_transformers": OLDEST_TRANSFORMERS})


def _source(split: Report, corpus: str) -> str:
    return f"held out of {corpus}" if split.get("held_out") else split["source"] or "a private corpus"
