"""The examples of the manual run, its links lead somewhere, and it names the whole interface."""

import os
import re
import shlex
from pathlib import Path

import pytest

import wayshift as ws
from wayshift.cli.app import build, run
from wayshift.reporting import demo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
WALKTHROUGHS = ("README.md", "engineer.md", "researcher.md")
BLOCK = re.compile(r"(?:`(\S+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_commands(script):
    """Run a block as typed, but in this process and not in an environment built by make."""
    for line in script.replace("make demo", "wayshift demo").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            os.chdir(*arguments)
        elif program != "source":
            assert program == "wayshift" and not run(arguments), line


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("PYTHONPATH", str(Path(ws.__file__).parents[1]))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # studies start no processes
    monkeypatch.setattr(demo, "RUNS", 1)  # repeats of its race alter none of its files
    names = {"__name__": "__main__"}
    for file_name, language, text in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "sh" and page.name in WALKTHROUGHS:
            run_commands(text)
        elif language == "toml" and file_name:
            Path(file_name).write_text(text)


def test_every_command_shown_uses_options_that_exist():
    commands = build().commands
    text = "\n".join(block for page in PAGES for *_, block in BLOCK.findall(page.read_text()))
    lines = re.findall(r"^wayshift (.*)", text.replace("\\\n", " "), re.MULTILINE)
    assert len(lines) > 20
    for line in lines:
        name, *words = shlex.split(line, comments=True)
        known = {flag for parameter in commands[name].params for flag in parameter.opts}
        assert {word for word in words if re.match("--?[a-z]", word)} <= known, line


def test_help_explains_every_option():
    """The manual leaves the options to --help."""
    for name, command in build().commands.items():
        assert all(parameter.help for parameter in command.params), name


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_reference_names_every_public_name_and_method():
    words = set(re.findall(r"\w+", (ROOT / "docs/api.md").read_text()))
    assert set(ws.__all__) - words <= {method.__name__ for method in ws.METHODS.values()}
    assert all(f"`{name}`" in (ROOT / "docs/methods.md").read_text() for name in ws.METHODS)
