"""What the languages share in observing a project's own command.

Each call of a runner gets a folder of its own below the job's `out`. Its exit status is written there, in `status`.
"""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from depone.languages.job import Job, Report, read_report, write_shim
from depone.system.process import Finished

# A call that a test makes is that test's own business, and goes through untouched.
_CAPTURING_SHIM = """\
[ "$DEPONE_INSIDE" = {calls} ] && exec "$real" "$@"
case "$1" in
  {subcommands}) shift ;;
  {checkers}) [ {skips_checkers} = 1 ] && exit 0; exec "$real" "$@" ;;
  *) exec "$real" "$@" ;;
esac
is_value=
for word in "$@"; do
  shift
  [ -n "$is_value" ] && is_value= && continue
  case "$word" in {dropped}) ;; {dropped_with_value}) is_value=1 ;; *) set -- "$@" "$word" ;; esac
done
out=$(mktemp -d {calls}/XXXXXX)
pwd -P >"$out/folder"
DEPONE_INSIDE={calls} "$real" {start} "$@" >"$out/output" 2>&1
status=$?
echo $status >"$out/status"
cat "$out/output"
[ {keeps_going} = 1 ] || exit $status
"""


def ended(out: Path, command: Finished) -> Finished:
    """Return how one call ended, given its folder and the whole command. A killed one takes the command's end."""
    status = read_report(out / "status").strip()
    if not status.isdecimal():
        return command
    return Finished(int(status), command.output)


def as_one(reports: Sequence[Report], command: Finished) -> Report:
    """Return one report for a bare call of a runner. With none to read, the runner ended before it could write."""
    if not reports:
        return Report(command, complete=False)
    cases = [case for report in reports for case in report.cases]
    problems = [report.problem for report in reports if report.problem]
    complete = all(report.complete for report in reports)
    return Report(command, cases, complete, problems[0] if problems else None)


def capture(
    job: Job, program: str, *, subcommands: str, start: str, dropped: str, checkers: str, dropped_with_value: str = ""
) -> None:
    """Put a shim on PATH that keeps the output of a runner which has no reporter but its own.

    `start` takes the place of the subcommand. The other arguments are patterns of a shell's `case`: the subcommands
    that run tests, the options to leave out, the subcommands that only check the code, and the options to leave out
    together with the next word.
    """
    calls = job.out / program
    calls.mkdir()
    script = _CAPTURING_SHIM.format(
        calls=shlex.quote(str(calls)),
        subcommands=subcommands,
        start=start,
        dropped=dropped,
        # A pattern cannot be empty, and this one is never reached.
        dropped_with_value=dropped_with_value or dropped,
        checkers=checkers,
        skips_checkers=int(job.skips_checkers),
        keeps_going=int(job.keeps_going),
    )
    write_shim(job, program, script)


def captured(job: Job, program: str, command: Finished) -> Iterator[tuple[Job, Finished]]:
    """Yield each call that `capture` kept: a job in the folder where it was made, and its own output."""
    for out in sorted((job.out / program).iterdir()):
        folder = Path(read_report(out / "folder").removesuffix("\n"))
        yield job.in_folder(folder, out), Finished(ended(out, command).code, read_report(out / "output"))
