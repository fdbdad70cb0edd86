"""The commands of both READMEs, as they are written there."""

import re
import shlex
import subprocess
import tomllib
from pathlib import Path

from depone import cli
from support import FIXED, REGRESSION, TESTS

ROOT = Path(__file__).parent.parent
BLOCKS = re.findall(r"```sh\n(.*?)```", "".join(file.read_text() for file in sorted(ROOT.glob("README*.md"))), re.S)
LINES = dict.fromkeys(tuple(shlex.split(line, comments=True)) for block in BLOCKS for line in block.split("\n"))


def test_every_command_of_depone_works(project, home):
    project.calc().write({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION})
    project.write({".claude/settings.json": "{}"})
    commands = [words for words in LINES if words[:1] == ("depone",)]
    assert len(commands) >= 3
    for words in commands:
        done = subprocess.run(words, cwd=project.root, capture_output=True, text=True)
        assert (done.returncode, bool(done.stdout)) == (0, True), (words, done.stderr)


def test_ci_runs_the_others():
    """But for pipx, which downloads; tests/test_journey.py installs with pip."""
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    installs = {
        ("pipx", "install", *force, f".{extra}")
        for force in ((), ("--force",))
        for extra in ("", *(f"[{name}]" for name in extras))
    }
    others = {words for words in LINES if words and words[0] not in ("depone", "cd")} - installs
    assert others
    assert all(re.search(rf"\b{shlex.join(words)}$", (ROOT / ".ci/run").read_text(), re.M) for words in others)


def test_the_table_names_every_page_and_no_link_is_dead():
    assert {page.name for page in ROOT.glob("docs/*.md")} <= set(
        re.findall(r"docs/([\w.-]+)", (ROOT / "README.md").read_text())
    )
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)


def test_every_command_in_the_manual_exists_with_its_flags():
    cli.plug_in()
    manual = "".join(page.read_text() for page in sorted(ROOT.glob("docs/*.md")))
    script = "".join(re.findall(r"```sh\n(.*?)```", manual, re.S)).replace("\\\n", " ")
    lines = re.findall(r"^ *(?:\w+=\S+ )?depone (.*)", script, re.M)
    assert len(lines) > 50
    for line in lines:
        words = shlex.split(re.split(r" (?:--|\||&&) ", line)[0], comments=True)
        command, apps, _ = cli.app.parse_commands(words)
        assert command, line
        known = {name for argument in apps[-1].assemble_argument_collection() for name in argument.names}
        assert {word for word in words if word.startswith("--")} <= known, line
