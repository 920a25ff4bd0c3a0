"""A page that needs no other file and no network, to save or to show in a notebook."""

import base64
import hashlib
import html
import os
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hf_lattice.io.output import open_output

_TEMPLATES = Path(__file__).with_name("templates")
# UTF-8 cannot carry a lone surrogate, and a browser drops a NUL.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


class Page:
    """`html` is the whole document."""

    def __init__(self, document: str) -> None:
        self.html = document

    def __repr__(self) -> str:
        return "<An HTML page: display it in a notebook, or call save(path)>"

    def _repr_html_(self) -> str:
        # A frame keeps styles, ids and scripts apart from the notebook's. The page's script sets its height.
        style = "width:100%;height:640px;border:0"
        return f'<iframe title="hf-lattice" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        if os.path.isfile(path) and not overwrite:
            raise FileExistsError(f"{path} exists; pass overwrite=True to replace it")
        with open_output(os.fspath(path), overwrite=overwrite) as file:
            file.write(self.html)


def render(template: str, **values: object) -> Page:
    return Page(_UNWRITABLE.sub("\ufffd", _environment().get_template(f"{template}.html.jinja").render(values)))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["percent"] = lambda value: f"{100 * value:.2f}"
    # The page's policy lets this one script run, and no other.
    script = environment.get_template("page.js.jinja").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals |= {"script": script, "script_digest": digest}
    return environment
