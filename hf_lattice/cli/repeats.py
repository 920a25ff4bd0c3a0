"""A flag that is given twice adds up or is refused. By itself, argparse would keep the last value and drop the rest."""

import argparse
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile


def flag_actions(parser: argparse.ArgumentParser, argv: Sequence[str]) -> Iterator[argparse.Action]:
    """Those of a parser and of the subcommands that `argv` names."""
    for action in parser._actions:
        if action.option_strings:
            yield action
        elif isinstance(action.choices, dict) and (name := next((arg for arg in argv if arg in action.choices), None)):
            yield from flag_actions(action.choices[name], argv)


def refuse_repeats(parser: argparse.ArgumentParser, argv: Sequence[str]) -> None:
    """Only a flag whose action is `append` or `extend` may repeat. This covers the flags that `train` passes on."""
    actions = {flag: action for action in flag_actions(parser, argv) for flag in action.option_strings}
    seen: dict[str, str] = {}
    for argument in takewhile("--".__ne__, argv):
        flag = argument.partition("=")[0]
        if not re.fullmatch(r"--[\w-]+", flag) or isinstance(action := actions.get(flag), argparse._AppendAction):
            continue
        setting = action.dest if action else flag[2:].replace("-", "_").removeprefix("no_")
        if earlier := seen.get(setting):
            cause = f"{flag} is given twice" if flag == earlier else f"{earlier} and {flag} set the same thing"
            raise ValueError(f"{cause}, and only one can hold; keep the one that you mean")
        seen[setting] = flag
