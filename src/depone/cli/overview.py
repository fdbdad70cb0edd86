"""`depone --help`, on one screen."""

import textwrap
from collections import defaultdict

from cyclopts import App

_FIRST = ("check", "pr", "task", "agent", "init", "doctor", "demo")


def text(app: App) -> str:
    groups = defaultdict(list)
    for name in app:
        command = app[name]
        if name not in _FIRST and not name.startswith("-") and command.show and name == command.name[0]:
            group = command.group[0] if isinstance(command.group, tuple) else command.group
            groups[getattr(group, "sort_key", 0), str(getattr(group, "name", group))].append(name)
    lines = ["Usage: depone COMMAND", app.help, ""]
    lines += [f"  {name:8}{app[name].help.splitlines()[0]}" for name in _FIRST]
    lines += [""]
    for (_, title), names in sorted(groups.items()):
        lines += textwrap.wrap(", ".join(names), 79, initial_indent=f"{title + ':':10}", subsequent_indent=" " * 10)
    return "\n".join([*lines, "", "`depone COMMAND --help` says more, and `depone --version` which this is.", ""])
