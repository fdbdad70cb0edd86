"""The commands. Each parses a request, calls one operation and shows the result; imports wait until then."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from cyclopts import App, Group, Parameter

from depone import __version__
from depone.cli import estate, governing, guarding, remote, reviewing, serving, showing, signing, specifying, work
from depone.cli.console import Destination, progress, say
from depone.cli.driving import agent
from depone.cli.inbox import inbox
from depone.cli.showing import Plain
from depone.cli.tasking import task
from depone.cli.triaging import triage
from depone.cli.verifying import Seconds, verify
from depone.core import limits
from depone.core.choices import Format

app = App(
    name="depone",
    help="Tell whether a change really works: one verdict, backed by evidence.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
JUDGE, GUARD, KEEP, PLAN, AUDIT, SET_UP = (
    Group(name, sort_key=index) for index, name in enumerate(("Judge", "Guard", "Keep", "Plan", "Audit", "Set up"))
)
app["--help"].group = app["--version"].group = (SET_UP,)
policy = App(name="policy", help="Validate, explain, try or sign a policy.", group=SET_UP, sort_key=9)


app.command(policy)
app.command(remote.pr, alias="assess-pr", group=JUDGE, sort_key=0)
app.command(remote.trace, group=JUDGE, sort_key=1)
verify.group = (JUDGE,)
app.command(verify)
for _app in (task, agent, guarding.allow, guarding.cards):
    _app.group = (GUARD,)
    app.command(_app)
app.command(guarding.hook, show=False)
policy.command(guarding.explain)
triage.group = (AUDIT,)
app.command(triage)
for _app in (specifying.spec, specifying.fanout, specifying.oracle, inbox):
    _app.group = (PLAN,)
    app.command(_app)
for _app in (signing.attest, signing.decide, governing.waiver, signing.ledger):
    _app.group = (KEEP,)
    app.command(_app)
app.command(estate.changeset, group=JUDGE, sort_key=3)
reviewing.review.group = (JUDGE,)
app.command(reviewing.review)
policy.command(governing.pack, version_flags=())
policy.command(governing.simulate)
remote.evidence.group = (KEEP,)
app.command(remote.evidence)
_GROUPS: dict[Group, tuple[Callable[..., object], ...]] = {
    KEEP: (remote.diff, remote.replay, work.summary, work.handoff, reviewing.why, reviewing.report),
    PLAN: (work.context, work.plan, work.issues, work.brief),
    AUDIT: (work.protection, work.workflows, work.alerts, estate.fleet),
    SET_UP: (serving.init, serving.mcp),
}
for _group, _commands in _GROUPS.items():
    for _index, _command in enumerate(_commands, 1):
        app.command(_command, group=_group, sort_key=_index)


def plug_in() -> None:
    """Adds the commands of removable layers. One that has been deleted is passed over."""
    from importlib.metadata import entry_points

    for point in entry_points(group="depone.commands"):
        with suppress(ImportError):
            if point.name not in app:
                point.load().group = (PLAN,)
                app.command(point.load())


@app.command(group=JUDGE, sort_key=-1)
def check(
    *,
    base: str | None = None,
    head: str | None = None,
    must_pass: list[str] | None = None,
    intended: list[str] | None = None,
    deep: bool = False,
    budget: Seconds = limits.MUTANT_SECONDS,
    cluster: str | None = None,
    sandbox: bool = False,
    no_run: bool = False,
    no_scan: bool = False,
    fresh: bool = False,
    enforce: bool = False,
    format: Format = "text",
    output: Path | None = None,
    save_snapshot: Path | None = None,
) -> int:
    """Run old and new tests on old and new code; give a verdict.

    Parameters
    ----------
    base
        Measure from the merge base with this ref, instead of the default branch.
    head
        Check this commit instead of the work tree.
    must_pass
        A test that the change was to mend. The base's version of it has to pass. Repeat for more.
    intended
        "TEST: reason", for a test or test file that was corrected on purpose. Repeat for more.
    deep
        Also find changed lines that no test runs, and wrong edits of them that no test notices.
    budget
        Seconds for the mutants of --deep.
    cluster
        Run them on the Dask scheduler at this address.
    sandbox
        Run the code with a read-only system, no credentials and no network.
    no_run
        Apply only the rules that need no run.
    no_scan
        Leave out the optional scanners.
    fresh
        Ignore cached runs.
    enforce
        Exit 1 for blocked and 3 for needs_evidence.
    format
        How to show the result.
    output
        Write the result to this new file.
    save_snapshot
        Also write what was collected to this new file, for `depone replay`.
    """
    from depone.api import check_change as operation
    from depone.history.models.review import Beside

    destination, keep = Destination(output), showing.keeper(save_snapshot, output)
    request = operation.CheckRequest(
        base=base,
        head=head,
        run=not no_run,
        fresh=fresh,
        scan=not no_scan,
        deep=deep,
        budget=budget,
        cluster=cluster,
        sandbox=sandbox,
        must_pass=tuple(must_pass or ()),
        intended=tuple(intended or ()),
    )
    with progress() as step:
        result = operation.check(request, step, say, keep, beside := Beside(format == "html"))
    return showing.verdict(destination, result, format, enforce, beside)


@app.command(group=SET_UP, sort_key=7)
def doctor(
    *, base: str | None = None, repo: str | None = None, format: Plain = "text", output: Path | None = None
) -> None:
    """Show what is found here, and how to mend what is missing."""
    from depone.setup import views
    from depone.setup.commands import doctor as operation

    showing.report(
        Destination(output), operation.doctor(operation.DoctorRequest(base=base, repo=repo)), format, views.doctor
    )


@app.command(group=SET_UP, sort_key=8)
def demo(*, format: Literal["text", "json", "html"] = "text", output: Path | None = None) -> None:
    """Check an honest fix and a silenced test, as an example."""
    from depone.history.models.review import Beside
    from depone.setup import views
    from depone.setup.commands import demo as operation

    destination = Destination(output)
    with progress() as step:
        report = operation.demo(step, beside := Beside(format == "html"))
    if format == "html":
        showing.verdict(destination, report.changes[-1].assessment, format, False, beside)
    else:
        showing.report(destination, report, format, views.demo)


@app.command(group=SET_UP, sort_key=10)
def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a completion script, to save where your shell looks for them."""
    plug_in()
    print(app.generate_completion(shell=shell))


@policy.command
def validate(file: Path | None = None, /, *, format: Plain = "text", output: Path | None = None) -> int:
    """Check the work tree's policy, or FILE. Exits 1 if it is not valid."""
    from depone.governance import views

    return _policy(file, format, output, views.validation)


@policy.command
def show(file: Path | None = None, /, *, format: Plain = "text", output: Path | None = None) -> int:
    """Show each rule of the work tree's policy, or FILE, with its source."""
    from depone.governance import views

    return 2 * _policy(file, format, output, views.policy)


@policy.command
def schema(*, format: Plain = "json", output: Path | None = None) -> None:
    """Print the policy's JSON Schema, which is JSON in either format."""
    from depone.governance.commands.policy import policy_schema

    Destination(output).write(json.dumps(policy_schema(), indent=2) + "\n")


def _policy(file: Path | None, format: Plain, output: Path | None, view: Callable[..., str]) -> int:
    from depone.governance.commands.policy import PolicyRequest, read_policy

    report = read_policy(PolicyRequest(file=file))
    showing.report(Destination(output), report, format, view)
    return 0 if report.valid else 1
