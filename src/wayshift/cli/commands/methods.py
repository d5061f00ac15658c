"""`wayshift methods`."""

import inspect
from dataclasses import fields

from wayshift.cli.console import say


def command() -> None:
    """List the methods, with their settings for --set."""
    from wayshift.methods.table import DEFAULT, METHODS

    for name, method in sorted(METHODS.items()):
        purpose = " ".join((inspect.getdoc(method) or "").split("\n\n")[0].split())
        usual = method()
        settings = " ".join(f"{part.name}={getattr(usual, part.name)}" for part in fields(method))
        say(f"{name}{' (the default)' * (name == DEFAULT)}\n  {purpose}\n  {settings}".rstrip())
