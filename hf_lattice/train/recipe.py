"""Recipes: YAML files of settings, laid over the task's defaults."""

from contextlib import suppress
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from types import MappingProxyType

import yaml

from hf_lattice.io.errors import InputError
from hf_lattice.tasks.task import Settings

RECIPES = Path(__file__).with_name("recipes")
_NAMES = ("task", "description", "encoder", "start")
_SECTIONS = ("lexicon", "tokenizer", "model", "training", "distillation")


@dataclass(frozen=True)
class Recipe:
    """
    Args:
        task: "ner" or "match".
        description: A sentence for the model card.
        encoder: The name of a pretrained encoder, or None for the model's small one.
        start: "base", "starter", "none" or a checkpoint, as for `--from`.
        distillation: Fields of `DistillationSettings`, for a run with a teacher.
        lexicon: Arguments of `build_lexicon`.
        tokenizer: Arguments of `LatticeTokenizer`.
        model: Fields of the model's config.
        training: Fields of `LatticeTrainingArguments`.
    """

    task: str | None = None
    description: str = ""
    encoder: str | None = None
    lexicon: Settings = field(default_factory=dict)
    tokenizer: Settings = field(default_factory=dict)
    model: Settings = field(default_factory=dict)
    training: Settings = field(default_factory=dict)
    start: str | None = None
    distillation: Settings = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in _SECTIONS:
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    def to_dict(self) -> dict[str, object]:
        return {name: dict(value) if name in _SECTIONS else value for name, value in vars(self).items()}

    def over(self, base: "Recipe") -> "Recipe":
        sections = {name: getattr(base, name) | getattr(self, name) for name in _SECTIONS}
        return Recipe(**sections, **{name: getattr(self, name) or getattr(base, name) for name in _NAMES})


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def read_recipe(name: str) -> Recipe:
    """A shipped recipe by name, or a file."""
    path = RECIPES / f"{name}.yaml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise InputError(f"no such recipe or file; the recipes are {', '.join(recipe_names())}", name)
    try:
        content = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"not valid YAML: {getattr(error, 'problem', error)}", path, mark and mark.line + 1) from error
    return _checked(content, path)


def parse_settings(settings: list[str], flags: list[tuple[str, object]]) -> Recipe:
    """From `SECTION.KEY=VALUE` strings, and what other flags set. A key with no section is the model's."""
    content: dict[str, dict[str, object]] = {}
    for key, value in [*map(_key_and_value, settings), *flags]:
        section, _, name = key.rpartition(".")
        if name in content.setdefault(section or "model", {}):
            raise InputError(f"{name} is set twice, and only one can hold; keep the flag or the --set that you mean")
        content[section or "model"][name] = value
    return _checked(content, "--set")


def _key_and_value(setting: str) -> tuple[str, object]:
    with suppress(yaml.YAMLError, ValueError):
        key, value = setting.split("=", 1)
        return key, yaml.safe_load(value)
    raise InputError(f"expected KEY=VALUE with a YAML value, not {setting!r}", "--set")


def default_recipe(task: str, kind: str) -> Recipe:
    """`kind` is "small", "encoder", "base", "starter" or "teacher"."""
    return read_recipe(str(RECIPES / "defaults" / f"{task}-{kind}.yaml"))


def require_known(section: str, settings: Settings, known: list[str]) -> None:
    if unknown := sorted(set(settings) - set(known)):
        close = get_close_matches(unknown[0], known, 1)
        raise InputError(
            f"{section} has no setting {unknown[0]!r}" + (f"; did you mean {close[0]!r}?" if close else "")
        )


def _checked(content: object, origin: str | Path) -> Recipe:
    keys = [item.name for item in fields(Recipe)]
    if not isinstance(content, dict) or not set(content) <= set(keys):
        raise InputError(f"a recipe is a mapping with the keys {', '.join(keys)}", origin)
    if name := next((name for name in _NAMES if not isinstance(content.get(name), str | None)), None):
        raise InputError(f"{name} must be text, not {content[name]!r}", origin)
    if name := next((name for name in _SECTIONS if not isinstance(content.get(name, {}), dict)), None):
        raise InputError(f"{name} must be a mapping of settings", origin)
    return Recipe(**content)
