"""Placeholders such as [PER_1], and the values that they stand for."""

import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from hf_lattice.io.errors import InputError
from hf_lattice.io.output import atomic_path, check_output, json_line
from hf_lattice.io.reading import Record
from hf_lattice.io.text_files import FilePath, read_text
from hf_lattice.models.text_pattern_sets import NARROW
from hf_lattice.runtime.mask_findings import Finding, unions

logger = logging.getLogger(__name__)

# Also as a language model may quote one: 【PER_1】, [per_1], or with Markdown's backslashes.
PLACEHOLDER = re.compile(r"(\\)?[\[［【] ?(?P<label>\w[\w.-]{0,63}?)\\?_(?P<number>[0-9]{1,9}) ?(?(1)\\)[\]］】]")
_WITH_BREAKS = re.compile(rf"{PLACEHOLDER.pattern}(?P<breaks>[\r\n]*)")
_SEPARATORS = re.compile(r"\s+|(?<=\d)[-.](?=\d)")
_LINE_BREAK, _NOT_IN_A_LABEL = re.compile(r"[\r\n]"), re.compile(r"[^\w.-]|^\W")
_NOT_A_KEY = 'is not a key that `mask --key` saved, such as {"[PER_1]": "张三"}'


def _line_breaks(value: str) -> str:
    """Those inside a value. They follow its placeholder, so that a text keeps its number of lines."""
    return "".join(_LINE_BREAK.findall(value))


def _same(value: str) -> str:
    return _SEPARATORS.sub("", value.translate(NARROW)).casefold()


def _name(match: re.Match[str]) -> str:
    return f"[{match['label'].upper()}_{match['number']}]"


class MaskKey:
    """Given to a `Masker`, it collects the hidden values. Texts that share a key share their placeholders.

    Attributes:
        values: For each placeholder, its value as it was written at each mention: 张三, then perhaps 张 三.
    """

    def __init__(self) -> None:
        self.values: dict[str, list[str]] = {}
        self._names: dict[str, str] = {}
        self._counts: dict[str, int] = defaultdict(int)
        self._reserved: set[str] = set()

    def reserve(self, text: str) -> None:
        """Keeps what looks like a placeholder in a text from becoming one."""
        self._reserved.update(name for name in map(_name, PLACEHOLDER.finditer(text)) if name not in self.values)

    def hide(self, text: str, findings: Iterable[Finding]) -> Record:
        """A text with a placeholder for each union of findings, and for what would be taken for an earlier one."""
        self.reserve(text)
        known = (match for match in PLACEHOLDER.finditer(text) if _name(match) in self.values)
        taken = [Finding(*match.span(), match["label"]) for match in known]
        parts, entities, done = list[str](), [], 0
        for start, end, label, _ in unions([*findings, *taken]):
            name = self._placeholder(text[start:end], label)
            parts += text[done:start], name, _line_breaks(text[start:end])
            entities.append({"start": start, "end": end, "label": label, "placeholder": name})
            done = end
        return {"text": "".join(parts) + text[done:], "entities": entities}

    def _placeholder(self, value: str, label: str) -> str:
        """One value has one, whatever its case, width and spacing."""
        same = _same(value)
        while same not in self._names:
            self._counts[label := _NOT_IN_A_LABEL.sub("_", label.upper()[:64])] += 1
            if (name := f"[{label}_{self._counts[label]}]") not in self._reserved and name not in self.values:
                self._names[same] = name
        self.values.setdefault(self._names[same], []).append(value)
        return self._names[same]

    def restore(self, text: str) -> str:
        """Puts the values back into a masked text, or into a reply that quotes its placeholders."""
        return "".join(self.restore_each([text]))

    def restore_each(self, texts: Iterable[str]) -> Iterator[str]:
        """For several texts, in the order in which they were masked."""
        seen: Counter[str] = Counter()

        def value(match: re.Match[str]) -> str:
            seen[name := _name(match)] += 1
            if not (forms := self.values.get(name)):
                return match[0]
            form = forms[seen[name] - 1] if seen[name] <= len(forms) else forms[0]
            if match["breaks"].startswith(breaks := _line_breaks(form)):
                return form + match["breaks"].removeprefix(breaks)
            return _LINE_BREAK.sub("", form) + match["breaks"]

        yield from (_WITH_BREAKS.sub(value, text) for text in texts)
        if unknown := [name for name in seen if name not in self.values]:
            logger.warning("placeholders that the key lacks, left as they are: %d (%s)", len(unknown), unknown[0])

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """As a JSON object from placeholder to value, which only its owner can read."""
        check_output(path, overwrite)
        values = {name: forms if len(set(forms)) > 1 else forms[0] for name, forms in self.values.items()}
        with atomic_path(path, private=True) as partial:
            partial.write_text(json_line(values), "utf-8")

    @classmethod
    def load(cls, path: FilePath) -> "MaskKey":
        key = cls()
        try:
            values = json.loads(read_text(path))
            key.values = {name: [forms] if isinstance(forms, str) else forms for name, forms in values.items()}
            key._names = {_same(form): name for name, forms in key.values.items() for form in forms}
        except (json.JSONDecodeError, AttributeError, TypeError) as error:
            raise InputError(_NOT_A_KEY, path) from error
        if not all(map(PLACEHOLDER.fullmatch, key.values)):
            raise InputError(_NOT_A_KEY, path)
        return key
