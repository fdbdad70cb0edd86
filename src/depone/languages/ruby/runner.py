"""RSpec, minitest and test-unit, observed by a probe that every Ruby process loads."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from depone.core.runs import Case, Cause, Problem
from depone.languages.job import Job, Report, Toolchain, program_on_path, read_events, read_report
from depone.languages.observing_runner import ObservingRunner, in_folder, line_matching, unavailable
from depone.languages.ruby.outline import title_from_line
from depone.languages.suites import Suite
from depone.system.process import Finished

_PROBES = Path(__file__).parent / "probes"
_FAILED_CHECK = re.compile(r"(RSpec::Expectations::|RSpec::Mocks::MockExpectation|Minitest::Assertion|AssertionFailed)")
_BUNDLE_IS_INCOMPLETE = re.compile(
    r"Could not find (gem '|.* in (locally installed gems|any of the sources|cached gems))"
    r"|Could not find (compatible versions|'bundler')"
    r"|is not yet checked out|Your Ruby version is .*, but your Gemfile|bundler: command not found"
    r"|is not currently included in the bundle|Bundler::GemNotFound"
)
_DECLARED_GEM = re.compile(r"""(?:\bgem|_dependency)[ (]+["']([\w.-]+)""")
_CANNOT_LOAD = re.compile(r"cannot load such file -- ([\w./-]+)")


class RubyRunner(ObservingRunner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        tools = program_on_path("ruby", "--version", suite, env)
        if isinstance(tools, Problem):
            return tools
        if (checkouts[0] / suite.root / "Gemfile").is_file():
            needed = {"bundle": "bundler"}
        else:
            needed = {call.runner: call.runner for call in suite.calls if call.runner in ("rspec", "rake")}
        for program, gem in needed.items():
            if shutil.which(program, path=env.get("PATH")) is None:
                return unavailable(f"`{program}` is not on PATH.", f"Run `gem install {gem}`.")
        return tools

    def run(self, job: Job) -> Report:
        command = [job.call.runner, *job.args()]
        if job.call.runner == "rails":
            return self._run(job, ["ruby", "bin/rails", *job.args()])
        if not (job.folder / "Gemfile").is_file():
            return self._run(job, command)
        is_locked = (job.folder / "Gemfile.lock").is_file()
        bundled = self._run(job, ["bundle", "exec", *command])
        if is_locked or bundled.problem is None or shutil.which(command[0], path=job.env.get("PATH")) is None:
            return bundled

        # With no lock, the bundle was never installed, so the user runs these tests with the system's gems.
        out = job.out / "unbundled"
        out.mkdir()
        plain = self._run(replace(job, out=out), command)
        return bundled if _lacks_a_declared_gem(job, plain) else plain

    def _run(self, job: Job, command: Sequence[str]) -> Report:
        return self.report(job, self.start(job, command))

    def observe(self, job: Job) -> dict[str, str]:
        folder = _events_folder(job)
        folder.mkdir(exist_ok=True)
        # RUBYOPT cannot hold a path with a space, so the probe is found through RUBYLIB.
        libraries = [job.env.get("RUBYLIB", ""), str(_PROBES)]
        return {
            "DEPONE_RUBY_EVENTS": str(folder),
            "RUBYLIB": os.pathsep.join(filter(None, libraries)),
            "RUBYOPT": f"{job.env.get('RUBYOPT', '')} -rdepone_probe".strip(),
            # Spring would run the tests in a server that outlives the run, and that holds older code.
            "DISABLE_SPRING": "1",
        }

    def observed(self, job: Job, finished: Finished) -> list[Report]:
        paths = sorted(_events_folder(job).glob("*.jsonl"))
        reports = [_report(job, finished, read_events(path)) for path in paths]
        has_results = any(case.name for report in reports for case in report.cases)
        missing = line_matching(_BUNDLE_IS_INCOMPLETE, finished.output)
        if finished.code != 0 and missing and not has_results:
            missing = re.sub(r"^\S+:\d+:in .*?': ", "", missing)
            remedy = f"Run `bundle install`{in_folder(job)}, with the Ruby that the project asks for."
            return [Report(finished, problem=unavailable(f"Bundler lacks what the project needs: {missing}", remedy))]
        return reports


def _lacks_a_declared_gem(job: Job, report: Report) -> bool:
    """Return whether a run could not load a gem that the Gemfile or a gemspec asks for."""
    manifests = "\n".join(read_report(path) for path in (job.folder / "Gemfile", *job.folder.glob("*.gemspec")))
    declared = {_first_word(name) for name in _DECLARED_GEM.findall(manifests)}
    own = {_first_word(path.stem) for path in job.folder.glob("lib/*")}
    said = "\n".join([report.finished.output, *(case.message for case in report.cases)])
    return any(_first_word(name) in declared - own for name in _CANNOT_LOAD.findall(said))


def _first_word(name: str) -> str:
    """Return what the name of a gem and the path that loads it share, as `net` of `net-ssh` and `net/ssh`."""
    return re.split(r"[-/]", name.replace("_", ""))[0]


def _events_folder(job: Job) -> Path:
    return job.out / "ruby"


def _report(job: Job, finished: Finished, events: list[dict[str, Any]]) -> Report:
    """Return the report of one process."""
    lines_of = cache(lambda path: read_report(Path(path)).split("\n"))
    cases = []
    for event in events:
        if event["event"] == "test":
            title = event["title"] or _title_at(lines_of(event["written_in"]), event["line"])
            cases.append(_test(job, event, title))
        elif event["event"] in ("load", "hook"):
            file = job.relative(event["file"]) if event["file"] else ""
            cause: Cause = "load" if event["event"] == "load" else "setup"
            cases.append(Case(file=file, name="", outcome="failed", cause=cause, message=event["message"]))
    kinds = {event["event"] for event in events}
    return Report(finished, cases, complete="start" not in kinds or "end" in kinds)


def _title_at(lines: list[str], number: str) -> str:
    if not number.isdecimal() or not 0 < int(number) <= len(lines):
        return "(no title)"
    return title_from_line(lines[int(number) - 1])


def _test(job: Job, event: dict[str, Any], title: str) -> Case:
    message = event["message"]
    cause: Cause = "exception"
    if "PendingExampleFixedError" in message:
        cause = "xpass"
    elif _FAILED_CHECK.match(message):
        cause = "assertion"
        message = message.partition(": ")[2]
    file = job.relative(event["file"])
    return Case(file=file, name=event["group"] + title, outcome=event["outcome"], cause=cause, message=message)


RUNNER = RubyRunner()
