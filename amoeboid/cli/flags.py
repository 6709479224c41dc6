"""Flags from the fields of a settings class, and back. The class converts and checks the text."""

import argparse
import re
from collections.abc import Collection
from dataclasses import fields
from typing import Any, Literal, NoReturn, TypeAlias, get_args, get_origin

from amoeboid.analysis import InputError, Settings, as_text, required_type

Commands: TypeAlias = "argparse._SubParsersAction[Parser]"


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self._negative_number_matcher = re.compile(r"-(\.?\d|[xyz]$)")  # so that -0.1,0.2 and -x are values

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def add_flags(parser: Parser, title: str, settings: type[Settings], shown: Collection[str] | None = None) -> None:
    """Fields that are not `shown` are accepted, but left out of the help."""
    group = parser.add_argument_group(title)
    for spec in fields(settings):
        kind, default = required_type(spec), as_text(spec.default)
        help_text = f"{spec.metadata['help']} Default: {default}." if default else spec.metadata["help"]
        form: dict[str, Any] = {"metavar": spec.name.split("_")[-1].upper()}
        if kind is bool:
            form = {"action": argparse.BooleanOptionalAction}
        elif get_origin(kind) is Literal:
            form = {"metavar": "|".join(map(str, get_args(kind))).replace(" ", "-")}
        elif kind == tuple[str, ...]:
            form["action"] = "append"
        group.add_argument(
            "--" + spec.name.replace("_", "-"),
            dest=f"{title}.{spec.name}",
            default=argparse.SUPPRESS,
            help=help_text.replace("%", "%%") if shown is None or spec.name in shown else argparse.SUPPRESS,
            **form,
        )


def given(arguments: argparse.Namespace, title: str) -> dict[str, Any]:
    """The values that the user typed for the flags under `title`."""
    prefix = f"{title}."
    values = {name.removeprefix(prefix): value for name, value in vars(arguments).items() if name.startswith(prefix)}
    # A list may be one flag with commas, or the flag repeated.
    return {name: value[0] if isinstance(value, list) and len(value) == 1 else value for name, value in values.items()}
