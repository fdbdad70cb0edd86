"""Work for a slot: many Python mutants in one start of the test runner, which forks for each."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from depone.core import limits
from depone.core.runs import Case, Key, Problem
from depone.deep.collect.edits import Edit
from depone.deep.collect.engine_job import PROBES
from depone.deep.collect.executor import bounds, selection_of
from depone.deep.models import Mutant
from depone.languages.job import Job, printable, read_events
from depone.languages.suites import Suite
from depone.testrun.collect.executor import SuiteExecutor, Trial

# A suite can have several calls, each with some of the tests. The fate that comes first here stands.
_PRECEDENCE = ("killed", "doubtful", "timed_out", "survived")


@dataclass
class Forked:
    """What the forks showed. `doubtful` are the mutants whose runs disagreed, or whose control failed."""

    settled: dict[Edit, Mutant] = field(default_factory=dict)
    doubtful: list[Edit] = field(default_factory=list)


@dataclass(frozen=True)
class ForkedRun:
    """`tests` has the mutants in their order, each with the tests to try. With `every_test`, all killers are found."""

    suite: Suite
    tree: str
    sources: Mapping[str, str]
    tests: Mapping[Edit, frozenset[Key]]
    seconds: float
    every_test: bool = False

    def carry_out(self, suite_executor: SuiteExecutor) -> Forked:
        deadline = time.time() + self.seconds
        answers = []
        trial = Trial(
            selection_of(frozenset[Key]().union(*set(self.tests.values()))),
            self.seconds + limits.MUTANT_GRACE_SECONDS,
            prepare=lambda job: self._prepare(job, deadline),
            arguments=lambda job: ["-p", "depone_forking_pytest"] if job.call.runner == "pytest" else [],
            harvest=lambda job: answers.extend(read_events(job.out / "fates.jsonl")),
        )
        run = suite_executor.trial(self.suite, self.tree, trial)
        if run.problem and run.problem.kind == "foreign_code":
            return Forked()

        edits = list(self.tests)
        answers.sort(key=lambda answer: _PRECEDENCE.index(answer["fate"]), reverse=True)
        forked = Forked()
        for number, answer in {answer["number"]: answer for answer in answers}.items():
            edit = edits[number]
            if answer["fate"] == "doubtful":
                forked.doubtful.append(edit)
                continue
            killers = tuple(sorted(_id_of(key) for key in answer["killers"]))
            forked.settled[edit] = edit.mutant.model_copy(update={"fate": answer["fate"], "killers": killers})
        return forked

    def lost(self, problem: Problem) -> Forked:
        # The mutants then run in fresh processes, where the problem shows if it lasts.
        return Forked()

    def _prepare(self, job: Job, deadline: float) -> dict[str, str]:
        """Write the probe's order, and return the variables for the run."""
        # The mutants of a line share their tests, so each set is written once.
        numbers = {tests: number for number, tests in enumerate(dict.fromkeys(self.tests.values()))}
        mutants = []
        for number, (edit, tests) in enumerate(self.tests.items()):
            span = {"path": edit.mutant.path, "start": edit.start, "end": edit.end, "text": edit.text}
            mutants.append({"number": number, "tests": numbers[tests], **span})
        order = {
            "copy": str(job.copy),
            "answers": str(job.out / "fates.jsonl"),
            "deadline": deadline,
            "grace": limits.MUTANT_GRACE_SECONDS,
            "everyTest": self.every_test,
            "changedTests": job.changed_tests,
            "sources": {edit.mutant.path: self.sources[edit.mutant.path] for edit in self.tests},
            "tests": [list(tests) for tests in numbers],
            "mutants": mutants,
        }
        order_file = job.out / "mutants.json"
        order_file.write_text(json.dumps(order), encoding="utf-8")
        python_path = os.pathsep.join(filter(None, [job.env.get("PYTHONPATH"), str(PROBES)]))
        return {
            "DEPONE_MUTANTS": str(order_file),
            "DEPONE_MAXFAIL": "0",
            "PYTHONPATH": python_path,
            **bounds(self.seconds),
        }


def _id_of(key: Sequence[str]) -> str:
    file, name = map(printable, key)
    return Case(file=file, name=name, outcome="failed").id
