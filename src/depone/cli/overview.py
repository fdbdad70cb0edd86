"""`depone --help`, on one screen, and `depone help --all`."""

from collections import defaultdict

from cyclopts import App

# The commands that most people need. `depone help --all` lists the others too.
_MAIN_COMMANDS = ("check", "pr", "explain", "review", "report", "init", "task", "agent", "policy", "doctor", "demo")
_NAME_WIDTH = 11


def text(app: App) -> str:
    """Return the overview of the main commands."""
    lines = ["Usage: depone COMMAND", app.help, ""]
    lines.extend(_line(app, name) for name in _MAIN_COMMANDS)
    lines += [
        "",
        "New here? Run `depone demo`, and then `depone check` in your repository.",
        "`depone help --all` lists every command, and `depone COMMAND --help` its flags.",
        "`depone --version` says which version this is.",
    ]
    return "\n".join(lines) + "\n"


def everything(app: App) -> str:
    """Return a line for every command, under the title of its group."""
    groups = defaultdict(list)
    for name in app:
        command = app[name]
        is_alias = name != command.name[0]
        if command.show and not is_alias and not name.startswith("-"):
            groups[_group_of(command)].append(name)
    lines = ["Usage: depone COMMAND", app.help]
    for (_, title), names in sorted(groups.items()):
        lines += ["", f"{title}:"]
        main = [name for name in _MAIN_COMMANDS if name in names]
        others = [name for name in names if name not in main]
        lines.extend(_line(app, name) for name in main + others)
    lines += ["", "`depone COMMAND --help` gives a command's flags."]
    return "\n".join(lines) + "\n"


def _line(app: App, name: str) -> str:
    summary = app[name].help.splitlines()[0]
    return f"  {name.ljust(_NAME_WIDTH - 1)} {summary}"


def _group_of(command: App) -> tuple[int, str]:
    """Return the position and the title of a command's group, which cyclopts allows to be a plain name."""
    group = command.group
    if isinstance(group, tuple):
        group = group[0]
    return getattr(group, "sort_key", 0), str(getattr(group, "name", group))
