"""FAQs that are documents and not tables: Rasa's and ChatterBot's YAML, and texts by intent. Others are refused."""

import re
from collections.abc import Iterator
from typing import Any

from hf_lattice.io.reading import Reading, Record, peek, shown
from hf_lattice.io.schema import Schema
from hf_lattice.io.tables import Source, suffix

# By a file's suffix, or by how its lines start.
_STRUCTURED = {
    "YAML": (r"\.ya?ml", r"\A(---\n|(#.*\n)*[a-z_]+:( .*)?\n([a-z_]+:|-|  +)|- [a-z_]+:( .*)?\n  )"),
    "XML or HTML": (r"\.(xml|aiml|html?)", r"\A\s*<(\?xml|!(?i:doctype)|[a-z]+[^>\n]*>\s*\n?\s*<)"),
    "Markdown": (r"\.(md|markdown|lu|qna)", r"^#{2,} \S"),
    "TOML or INI": (r"\.(toml|ini|cfg|properties)", r"^\[\[?[\w. -]+\]\]?\n[^=\n]+="),
    "SQL": (r"\.sql", r"^(?i:insert into|create table) .*[(;]$"),
    "a list of marked questions and answers": ("", r"^(Q|问题?)\d*[:：].*\n(A|答案?)\d*[:：]"),
}
_RASA_MARK = re.compile(r"\[([^\[\]]+)\](\([^()]*\)|\{[^{}]*\}|\[\{.*?\}\])")


def as_objects(source: Source, reading: Reading, schema: Schema) -> Source:
    """The same source, unless it is such a document."""
    if source.kind == "json" and len(source.sample) == 1 and isinstance(value := source.sample[0][1], dict):
        by_intent = all(isinstance(texts, list) and all(isinstance(t, str) for t in texts) for texts in value.values())
        if by_intent and not schema.columns(list(value)).keys() & {"question", "similar"}:
            return Source("json", *peek((1, {"intent": intent, "similar": texts}) for intent, texts in value.items()))
    if source.kind != "text" or reading.options.format or suffix(reading.path) in (".csv", ".tsv"):
        return source
    start = "".join(f"{line[:500]}\n" for _, line in source.sample[:50] if line.strip())
    names = [name for name, (ending, _) in _STRUCTURED.items() if ending and re.fullmatch(ending, suffix(reading.path))]
    names += [name for name, (_, opening) in _STRUCTURED.items() if re.search(opening, start, re.MULTILINE)]
    if names[:1] == ["YAML"]:
        return Source("json", *peek(_yaml_objects("\n".join(line for _, line in source.items), reading)))
    if names:
        advice = "save it as a table of questions and answers, or give --format lines if each line is a text"
        raise reading.error(f"is {names[0]}, which is not read; {advice}")
    return source


def _yaml_objects(text: str, reading: Reading) -> Iterator[tuple[int, object]]:
    import yaml

    try:
        loader = yaml.BaseLoader(text)  # Every value stays a text, so `no` is no boolean.
        root: Any = loader.get_single_node()
        document: Any = loader.construct_document(root) if root else []
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"is not valid YAML ({getattr(error, 'problem', error)}); --format lines reads plain text"
        raise reading.error(cause, mark.line + 1 if mark else None) from error
    sections = {key.value: node for key, node in root.value} if isinstance(root, yaml.MappingNode) else {}
    key = next((key for key in ("nlu", "conversations") if key in sections), None)
    if not isinstance(items := document[key] if key else document, list):
        cause = "is YAML, but not Rasa's NLU data, ChatterBot's conversations or a list of entries"
        raise reading.error(f"{cause}; --format lines reads plain text")
    for node, item in zip(sections.get(key, root).value if items else (), items, strict=True):
        line = node.start_mark.line + 1
        if key == "conversations" and not (isinstance(item, list) and len(item) == 2):
            raise reading.error(f"expected ChatterBot's question and one answer, found {shown(item)}", line)
        if key != "nlu":
            yield line, {"question": item[0], "answer": item[1]} if key else item
        elif isinstance(item, dict) and "intent" in item:
            yield line, _rasa_intent(item, document.get("responses"))
        else:
            reading.note("no_intent", "synonyms, patterns and lookup tables, left out", line)


def _rasa_intent(item: Record, responses: object) -> Record:
    if isinstance(examples := item.get("examples", ""), str):
        examples = [line.strip().removeprefix("-") for line in examples.splitlines()]
    texts = [_RASA_MARK.sub(r"\1", str(text.get("text", "") if isinstance(text, dict) else text)) for text in examples]
    answers = responses.get(f"utter_{item['intent']}") if isinstance(responses, dict) else None
    return {"intent": item["intent"], "similar": texts, "answer": answers[:1] if isinstance(answers, list) else None}
