"""`depone --help`, on one screen."""

import textwrap
from collections import defaultdict

from cyclopts import App

# Each of these gets a line of its own. The other commands are only named, by group.
_MAIN_COMMANDS = ("check", "pr", "task", "agent", "init", "doctor", "demo")
_WIDTH = 79
_MARGIN = 10


def text(app: App) -> str:
    """Return the overview of all commands."""
    lines = ["Usage: depone COMMAND", app.help, ""]
    for name in _MAIN_COMMANDS:
        summary = app[name].help.splitlines()[0]
        lines.append(f"  {name:8}{summary}")
    lines.append("")
    for title, names in _other_commands(app):
        heading = f"{title}:".ljust(_MARGIN)
        lines.extend(textwrap.wrap(", ".join(names), _WIDTH, initial_indent=heading, subsequent_indent=" " * _MARGIN))
    lines.append("")
    lines.append("`depone COMMAND --help` says more, and `depone --version` which this is.")
    return "\n".join(lines) + "\n"


def _other_commands(app: App) -> list[tuple[str, list[str]]]:
    """Return each group's title, with the names of its commands that have no line of their own."""
    groups = defaultdict(list)
    for name in app:
        if name in _MAIN_COMMANDS or name.startswith("-"):
            continue
        command = app[name]
        is_alias = name != command.name[0]
        if command.show and not is_alias:
            groups[_group_of(command)].append(name)
    return [(title, names) for (_, title), names in sorted(groups.items())]


def _group_of(command: App) -> tuple[int, str]:
    """Return the position and the title of a command's group, which cyclopts allows to be a plain name."""
    group = command.group
    if isinstance(group, tuple):
        group = group[0]
    return getattr(group, "sort_key", 0), str(getattr(group, "name", group))
