"""docs/commands.md ends with the options as the command declares them.

After changing an option, rewrite that part with: python tests/cli/test_reference.py
"""

import re
import shlex
from pathlib import Path

from wayshift.cli.app import build

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
HEADING = "## Options\n"


def row(parameter):
    names = ", ".join(sorted(parameter.opts + parameter.secondary_opts, key=len))
    if parameter.param_type_name == "argument":
        names = ""
    usage = f"{names} {parameter.metavar or ''}".strip() or parameter.name.upper()
    return "| " + " | ".join(c.replace("|", "\\|") for c in (f"`{usage}`", parameter.help)) + " |"


def table(rows):
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows])


def reference():
    own, shared, users = [], {}, {}
    for name, command in build().commands.items():
        sections = {}
        for parameter in command.params:
            sections.setdefault(parameter.rich_help_panel, []).append(row(parameter))
        parts = [f"### {name}", command.help.split("\n\n")[0]]
        own += [*parts, table(sections.pop(None))] if None in sections else parts
        for title, rows in sections.items():
            shared[title] = max(rows, shared.get(title, []), key=len)
            users.setdefault(title, {})[name] = rows
    for title, rows in shared.items():
        names = (f"`{n}`{' (in part)' * (had != rows)}" for n, had in users[title].items())
        own += [f"### {title}", f"For {', '.join(names)}.", table(rows)]
    return "\n" + "\n\n".join(own) + "\n"


def test_the_option_tables_are_current():
    assert PAGE.read_text(encoding="utf-8").partition(HEADING)[2] == reference(), __doc__


def test_every_example_in_the_docs_uses_options_that_exist():
    commands, checked = build().commands, 0
    for page in (PAGE, PAGE.with_name("outputs.md")):
        for line in re.findall(r"^wayshift (.*)", page.read_text(encoding="utf-8"), re.MULTILINE):
            name, *words = shlex.split(line, comments=True)
            known = {flag for parameter in commands[name].params for flag in parameter.opts}
            assert {word for word in words if re.match("--?[a-z]", word)} <= known, line
            checked += 1
    assert checked > 10


if __name__ == "__main__":
    prose = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    PAGE.write_text(prose + HEADING + reference(), encoding="utf-8")
