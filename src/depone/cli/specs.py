"""The `spec`, `fanout` and `oracle` commands."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter, validators

from depone.cli import showing
from depone.cli.console import Destination, progress, say, table
from depone.cli.flags import Seconds, Texts
from depone.cli.proposing import NO_PROPOSERS, ProposerFlags
from depone.cli.showing import Paged, Readable
from depone.core import limits
from depone.core.choices import Format

spec = App(name="spec", help="Compile specs to tests, and check that they agree.", sort_key=5)
fanout = App(name="fanout", help="Measure a spec's ambiguity, and race its implementations.", sort_key=6)
oracle = App(name="oracle", help="Keep a race's runner-up, to compare later changes with.", sort_key=7)


@Parameter(name="*")
@dataclass(frozen=True)
class GeneratorFlags:
    """The flags of every command that runs generators.

    Parameters
    ----------
    agent
        An ACP agent. It can be repeated, and mixed with --command and --pool.
    command
        A shell command that edits its working directory. DEPONE_PROMPT names the file with its prompt.
    pool
        A pool of hosted agents.
    count
        How many candidates. By default 3, or one for each of several generators.
    reason
        Why more than 16 are needed.
    timeout
        Seconds for each generator.
    pass_env
        A token-like variable that the generators may see.
    cluster
        Run them on the Dask scheduler at this address.
    no_sandbox
        Run them with your own rights.
    """

    agent: Texts = None
    command: Texts = None
    pool: Texts = None
    count: Annotated[
        int | None, Parameter(alias="-n", validator=validators.Number(gte=1, lte=limits.CANDIDATES_AT_MOST))
    ] = None
    reason: str | None = None
    timeout: Seconds = limits.TURN_SECONDS
    pass_env: Texts = None
    cluster: str | None = None
    no_sandbox: bool = False

    def request(self, name: str) -> Any:
        """Return the FanoutRequest for the spec of that name."""
        from depone.fanout.commands.fanout import FanoutRequest

        fields: dict[str, Any] = {
            "count": self.count,
            "reason": self.reason,
            "timeout": self.timeout,
            "cluster": self.cluster,
            "generators": self._generators(),
            "pass_env": self.pass_env or (),
            "sandbox": not self.no_sandbox,
        }
        return FanoutRequest(spec=name, **fields)

    def _generators(self) -> list[tuple[str, str]]:
        """Return the kind and the value of each generator, in the order in which they were typed."""
        waiting = {"agent": list(self.agent or ()), "command": list(self.command or ()), "pool": list(self.pool or ())}
        generators = []
        # The parser keeps each flag's values apart, so their order is read from the command line itself.
        for word in sys.argv:
            if not word.startswith("--"):
                continue
            kind = word.removeprefix("--").partition("=")[0]
            if waiting.get(kind):
                generators.append((kind, waiting[kind].pop(0)))
        # Values are left over if the words did not come from this process's command line.
        for kind, values in waiting.items():
            for value in values:
                generators.append((kind, value))
        return generators


GENERATOR_DEFAULTS = GeneratorFlags()


def _show(destination: Destination, result: Any, format: Paged, view: str, enforce: bool = False) -> int:
    """Show a result through the view of that name in `fanout.views`, and return the exit status."""
    from depone.fanout import views

    return showing.concluded(destination, result, format, getattr(views, view), enforce)


@spec.command(name="compile")
def compile_specs(*specs: str, format: Readable = "text", output: Path | None = None) -> int:
    """Write pytest and Hypothesis tests to tests/specs/, for all specs or the named ones."""
    from depone.specs import commands as operation

    return _show(Destination(output), operation.compile_specs(operation.SpecRequest(specs=specs)), format, "specs")


@spec.command(name="check")
def check_specs(*specs: str, format: Readable = "text", output: Path | None = None) -> int:
    """Exit 1 for a bad spec, a missing path, or a test that is edited, deleted or out of date."""
    from depone.specs import commands as operation

    return _show(Destination(output), operation.check_specs(operation.SpecRequest(specs=specs)), format, "specs")


@fanout.command(sort_key=0)
def skeletons(
    spec: str,
    /,
    *,
    generator_flags: GeneratorFlags = GENERATOR_DEFAULTS,
    enforce: bool = False,
    format: Paged = "text",
    output: Path | None = None,
) -> int:
    """Have several generators say how they read a spec; show where they differ."""
    from depone.fanout.commands import fanout as operation

    destination = Destination(output)
    with table() as show:
        result = operation.skeletons(generator_flags.request(spec), show, say)
    return _show(destination, result, format, "skeletons", enforce)


@fanout.command(sort_key=1)
def race(
    spec: str,
    /,
    *,
    generator_flags: GeneratorFlags = GENERATOR_DEFAULTS,
    enforce: bool = False,
    format: Paged = "text",
    output: Path | None = None,
) -> int:
    """Have several generators build a spec; the first to pass everything is left as a branch."""
    from depone.fanout.commands import fanout as operation

    destination = Destination(output)
    with table() as show:
        result = operation.race(generator_flags.request(spec), show, say)
    return _show(destination, result, format, "race", enforce)


@fanout.command(sort_key=2)
def challenge(
    spec: str | None = None,
    /,
    *,
    proposer_flags: ProposerFlags = NO_PROPOSERS,
    enforce: bool = False,
    format: Paged = "text",
    output: Path | None = None,
) -> int:
    """Run the losers' tests, and the inputs on which generators differed, against the champion."""
    from depone.fanout.commands import fanout as operation

    destination = Destination(output)
    with progress() as step:
        sandbox = not proposer_flags.no_sandbox
        result = operation.challenge(Path(), spec, sandbox, step, say, proposer_flags.proposers())
    return _show(destination, result, format, "challenge", enforce)


@oracle.command(sort_key=0)
def freeze(
    spec: str | None = None, /, *, candidate: int | None = None, format: Readable = "text", output: Path | None = None
) -> int:
    """Keep a passing runner-up of the last race under tests/oracles/."""
    from depone.fanout.commands import fanout as operation

    return _show(Destination(output), operation.freeze(Path(), spec, candidate, replacing=False), format, "oracle")


@oracle.command(name="check", sort_key=1)
def consult(spec: str | None = None, /, *, format: Format = "text", output: Path | None = None) -> int:
    """Compare the work tree with its oracles. Exits 1 for a difference in the hard zone."""
    from depone.fanout.commands import fanout as operation

    destination = Destination(output)
    with progress() as step:
        result = operation.consult(Path(), spec, step)
    return showing.verdict(destination, result, format, enforce=True)


@oracle.command(sort_key=2)
def bisect(
    spec: str | None = None, /, *, good: str | None = None, format: Readable = "text", output: Path | None = None
) -> int:
    """Find the commit at which the code parted from its oracle, since its race or since --good REF."""
    from depone.fanout.commands import fanout as operation

    destination = Destination(output)
    with progress() as step:
        result = operation.bisect(Path(), spec, good, step)
    return _show(destination, result, format, "oracle")


@oracle.command(sort_key=3)
def replace(
    spec: str | None = None, /, *, candidate: int | None = None, format: Readable = "text", output: Path | None = None
) -> int:
    """Take a new reference from a later race. The hard zone keeps all that it had."""
    from depone.fanout.commands import fanout as operation

    return _show(Destination(output), operation.freeze(Path(), spec, candidate, replacing=True), format, "oracle")


@oracle.command(sort_key=4)
def retire(spec: str, /, *, format: Readable = "text", output: Path | None = None) -> int:
    """Remove an oracle."""
    from depone.fanout.commands import fanout as operation

    return _show(Destination(output), operation.retire(Path(), spec), format, "oracle")
