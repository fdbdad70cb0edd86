"""Saves a release's public interface in tests/released/COMMIT/interface/, for later versions to be held to.

Run it with the Python of an environment in which that commit is installed: `python scripts/freeze.py COMMIT`.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from released import surface  # noqa: E402

# `depone --help` leaves these out.
UNLISTED_COMMANDS = ["assess-pr", "hook"]


def all_commands() -> list[str]:
    """Return every command and subcommand that the help names."""
    overview = surface.printed("--help")
    commands = re.findall(r"^  (\w+) ", overview, re.MULTILINE) + UNLISTED_COMMANDS
    # The third paragraph lists the other commands in groups, each after a title such as "Set up:".
    groups = re.sub(r"[A-Z][a-z ]+:", "", overview.split("\n\n")[2])
    commands += re.findall(r"[\w-]+", groups)
    # The loop also reaches the subcommands that it appends.
    for command in commands:
        help_text = surface.printed(*command.split(), "--help")
        for term, _ in surface.help_rows(help_text, "Commands"):
            # An alias follows its command in brackets.
            commands += [f"{command} {name}" for name in re.findall(r"[\w-]+", term)]
    return sorted(commands)


def command_facts() -> list[str]:
    facts = []
    for command in all_commands():
        found = surface.command_facts(command)
        if not found:
            sys.exit(f"The help of `depone {command}` could not be read.")
        facts += found
    return facts


def page(commit: str, path: str) -> str:
    return subprocess.check_output(["git", "show", f"{commit}:{path}"], cwd=ROOT, encoding="utf-8")


def main(commit: str) -> None:
    folder = ROOT / "tests/released" / commit / "interface"
    folder.mkdir(parents=True)
    facts = {
        "commands.txt": command_facts(),
        "rules.txt": surface.rule_facts(page(commit, "docs/rules.md")),
        "results.txt": surface.result_facts(page(commit, "docs/json.md")),
        "api.txt": surface.api_facts(),
        "entry-points.txt": surface.entry_point_facts(),
    }
    for name, lines in facts.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    schemas = {"policy-schema.json": surface.policy_schema(), "mcp.json": surface.served()}
    for name, schema in schemas.items():
        (folder / name).write_text(json.dumps(schema, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
