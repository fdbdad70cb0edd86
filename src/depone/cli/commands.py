"""The table of commands.

A command parses a request, calls one operation and shows the result. It imports the operation only when it runs, so
that `--help` is quick. Its docstring is its help.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from cyclopts import App, Group, Parameter

from depone import __version__
from depone.cli import (
    agents,
    check,
    explain,
    guard,
    hook,
    inbox,
    overview,
    planning,
    policy,
    pulls,
    repositories,
    reviews,
    setup,
    signing,
    specs,
    tasks,
    triage,
    verify,
    waivers,
)
from depone.core.errors import DeponeError

JUDGE = Group("Judge", sort_key=0)
GUARD = Group("Guard", sort_key=1)
KEEP = Group("Keep", sort_key=2)
PLAN = Group("Plan", sort_key=3)
AUDIT = Group("Audit", sort_key=4)
SET_UP = Group("Set up", sort_key=5)

app = App(
    name="depone",
    help="Tell whether a change really works: one verdict, backed by evidence.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
app["--help"].group = (SET_UP,)
app["--version"].group = (SET_UP,)


def _add_apps(group: Group, *commands: App) -> None:
    """Add commands that have subcommands."""
    for command in commands:
        command.group = (group,)
        app.command(command)


def _add_functions(group: Group, *commands: Callable[..., object]) -> None:
    """Add commands that have no subcommands, sorted as they are given."""
    for position, command in enumerate(commands, 1):
        app.command(command, group=group, sort_key=position)


def plug_in() -> None:
    """Add the commands of removable layers. One that has been deleted is passed over."""
    from importlib.metadata import entry_points

    for point in entry_points(group="depone.commands"):
        if point.name not in app:
            with suppress(ImportError):
                _add_apps(PLAN, point.load())


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a completion script for your shell."""
    plug_in()
    print(app.generate_completion(shell=shell))


def help(*command: str, all: bool = False) -> None:
    """List the commands, or show the help of one.

    Parameters
    ----------
    command
        A command's name, such as `task start`.
    all
        List the rarely used commands too.
    """
    plug_in()
    if command and command[0] not in app:
        raise DeponeError(f"There is no command named {command[0]}.", "`depone help --all` lists them.")
    if command:
        app.help_print(command)
    elif all:
        print(overview.everything(app), end="")
    else:
        print(overview.text(app), end="")


# `depone help --all` lists the commands of each group in the order in which they are added.
_add_apps(SET_UP, policy.policy)
app.command(pulls.pr, alias="assess-pr", group=JUDGE, sort_key=0)
app.command(pulls.trace, group=JUDGE, sort_key=1)
_add_apps(JUDGE, verify.verify)
_add_apps(GUARD, tasks.task, agents.agent, guard.allow, guard.cards)
app.command(hook.hook, show=False)
_add_apps(AUDIT, triage.triage)
_add_apps(PLAN, specs.spec, specs.fanout, specs.oracle, inbox.inbox)
_add_apps(KEEP, signing.attest, signing.decide, waivers.waiver, signing.ledger)
app.command(repositories.changeset, group=JUDGE, sort_key=3)
_add_apps(JUDGE, reviews.review)
_add_apps(KEEP, pulls.evidence)
_add_functions(KEEP, pulls.diff, pulls.replay, planning.summary, planning.handoff, reviews.why, reviews.report)
_add_functions(PLAN, planning.context, planning.plan, planning.issues, planning.brief)
_add_functions(AUDIT, planning.protection, planning.workflows, planning.alerts, repositories.fleet)
_add_functions(SET_UP, setup.init, setup.mcp)
app.command(check.check, group=JUDGE, sort_key=-1)
app.command(explain.explain, group=JUDGE, sort_key=5)
app.command(setup.doctor, group=SET_UP, sort_key=7)
app.command(setup.demo, group=SET_UP, sort_key=8)
app.command(completion, group=SET_UP, sort_key=10)
app.command(help, group=SET_UP, sort_key=11)
