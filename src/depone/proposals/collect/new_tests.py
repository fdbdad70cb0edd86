"""Runs a proposed test file by itself, in a copy of the tree to which only that file is added."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from depone.core.runs import Run
from depone.deep.collect.executor import SuiteRun
from depone.deep.collect.measure import nearest_suite, suites_of
from depone.languages.roles import role_of
from depone.languages.suites import Suite
from depone.proposals.collect.rounds import Round
from depone.proposals.rules.answers import Refused
from depone.proposals.rules.briefs import NewTest
from depone.system.git.repository import shown
from depone.testrun.collect.executor import SuiteExecutor

# No part of it begins with a dot or a dash, so it is not hidden, leads nowhere else, and is no option.
_PLAIN_PATH = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*")


@dataclass(frozen=True)
class Placed:
    """A proposed test file, in a tree and a suite. `seconds` is what one run of it may take."""

    path: str
    tree: str
    suite: Suite
    seconds: float

    @classmethod
    def of(cls, round: Round, test: NewTest, taken: Collection[str], seconds: float) -> "Placed":
        """Put a test into the round's tree. Raises Refused unless its path is a test's, and neither there nor taken."""
        path = test.path.replace("\\", "/").removeprefix("./")
        if not _PLAIN_PATH.fullmatch(path) or role_of(path) != "test":
            raise Refused(f"{path} is not the path of a test file")
        site = round.site
        present = [PurePosixPath(shown(entry.path).casefold()) for entry in site.repo.entries(site.tree)]
        present += [PurePosixPath(other.casefold()) for other in taken]
        own = PurePosixPath(path.casefold())
        is_in_the_tree = any(other.is_relative_to(own) or own.is_relative_to(other) for other in present)
        # An ignored file is in no tree, and the patch would not apply over it.
        if is_in_the_tree or (site.repo.root / path).exists():
            raise Refused(f"{path} is not a new file")
        tree = round.tree_with({path: test.code})
        suite = nearest_suite(path, suites_of(site.repo, tree, site.policy))
        if suite is None:
            raise Refused(f"no suite would run {path}")
        return cls(path, tree, suite, seconds)

    def run(self, suite_executor: SuiteExecutor, files: Mapping[str, str]) -> Run:
        """Run the file's tests, with some other files replaced."""
        work = SuiteRun(self.suite, self.tree, {self.path: None}, self.seconds, files, every_test=True)
        return work.carry_out(suite_executor)

    def require_passing(self, suite_executor: SuiteExecutor, files: Mapping[str, str], complaint: str) -> None:
        """Raise Refused unless all of the file's tests pass. `complaint` says what a failure means."""
        run = self.run(suite_executor, files)
        if run.problem and run.problem.kind == "timeout":
            raise Refused(f"{self.path} did not end in {self.seconds:g} s")
        for case in run.cases:
            if case.outcome != "passed" and (case.file == self.path or case.outcome == "failed"):
                raise Refused(f"{case.id} {complaint}: {case.message or case.outcome}")
        if run.problem:
            raise Refused(f"{self.path} could not be run. {run.problem.detail}")
        if not any(case.file == self.path for case in run.cases):
            raise Refused(f"the project's runner finds no test in {self.path}")
