"""Checks a Promela model with SPIN, which writes a verifier in C, called `pan`, that searches the model's states."""

import re
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from depone.core.text import count
from depone.deep.collect.engine_job import GRACE_SECONDS
from depone.deep.collect.executor import Site
from depone.deep.models import Counterexample, Inquiry
from depone.languages.job import last_words
from depone.system import process
from depone.testrun.collect.executor import SuiteExecutor

_CUT_SHORT = re.compile(r"max search depth too small|Search not completed|out of memory|reached -DMEMLIM|VECTORSZ")
_CLAIM = re.compile(r"^\s*/\* CLAIM (\S+) \*/", re.MULTILINE)
_FIRST_ERROR = re.compile(r"^pan:1: (.*)", re.MULTILINE)
# A step of a trail has a process's number and name, a line of the model, and a statement.
_STEP = re.compile(r"proc +(\d+) \((\S+):\d+\) \S+?:(\d+) \(state \d+\)\s+\[(.*)\]")
_STEPS_SHOWN = 12


class _Undecided(Exception):
    """SPIN can neither prove nor refute the model."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(reason)
        self.remedy = remedy


class _Refuted(Exception):
    """SPIN found a run of the model that breaks it."""

    def __init__(self, example: Counterexample) -> None:
        super().__init__(example.text)
        self.example = example


def check_model(site: Site, suite_executor: SuiteExecutor, name: str, path: str) -> Inquiry:
    """Return whether the model at `path` keeps its assertions and claims, and is free of deadlocks."""
    try:
        detail = _prove(site, suite_executor, name, path)
    except _Undecided as undecided:
        return Inquiry(name=name, outcome="unknown", detail=f"Unknown: {undecided}", remedy=undecided.remedy)
    except _Refuted as refuted:
        return Inquiry(name=name, outcome="refuted", detail="Refuted by SPIN.", counterexamples=(refuted.example,))
    return Inquiry(name=name, outcome="proved", detail=detail, notes=("It is the model that is proved, not the code.",))


def _prove(site: Site, suite_executor: SuiteExecutor, name: str, path: str) -> str:
    """Return a sentence on what was proved. Raises _Refuted or _Undecided."""
    if not shutil.which("spin") or not shutil.which("gcc"):
        raise _Undecided("SPIN or gcc is not installed.", "Install them: `apt-get install spin gcc`.")
    # SPIN hands the name to a shell.
    if not re.fullmatch(r"[\w.+-]+", Path(path).name):
        raise _Undecided("SPIN cannot take that file name.", "Use only letters, digits, `.`, `_` and `-` in it.")
    deadline = time.monotonic() + site.budget + GRACE_SECONDS
    with suite_executor.shell_job("spin", site.tree) as job:
        file = job.copy / path

        def run(command: list[str]) -> process.Finished:
            seconds = deadline - time.monotonic()
            return process.run(
                command, cwd=file.parent, env=job.env, seconds=seconds, box=job.box, overlays=job.overlays
            )

        return _Model(name, path, file, run).prove()


@dataclass(frozen=True)
class _Model:
    """A model in a scratch copy. `run` runs a command in its folder."""

    name: str
    path: str
    file: Path
    run: Callable[[list[str]], process.Finished]

    def prove(self) -> str:
        """Return a sentence on what was proved. Raises _Refuted or _Undecided."""
        claims = self._generate_verifier()
        # A claim turns the search for deadlocks off, so that has a run of its own.
        self._compile_verifier(["-DNOCLAIM"])
        states = self._search(None)
        if claims:
            self._compile_verifier([])
        for claim in claims:
            states = max(states, self._search(claim))
        sought = f"assertions, deadlocks and {count(len(claims), 'claim')}"
        return f"Proved: SPIN searched all {states:,} states, for {sought}."

    def _generate_verifier(self) -> list[str]:
        """Have SPIN write the verifier's source, and return the names of the model's claims."""
        if not self.file.is_file():
            raise _Undecided(f"there is no file {self.path}.", "Name the Promela model by its path in the repository.")
        # SPIN gets the text without a byte order mark, and with Unix line ends.
        text = self.file.read_text("utf-8-sig", "replace")
        self.file.write_bytes(text.encode())

        generated = self.run(["spin", "-a", f"./{self.file.name}"])
        if generated.code != 0 or re.search(r"\bError\b", generated.output):
            raise _Undecided(f"SPIN cannot read it: {last_words(generated.output)}", "Correct the model.")
        transitions = (self.file.parent / "pan.m").read_text("utf-8", "replace")
        claims = _CLAIM.findall(transitions)
        if not claims and "spin_assert(" not in transitions:
            raise _Undecided("the model claims nothing.", "Add an `assert` or an `ltl` formula.")
        return claims

    def _compile_verifier(self, flags: list[str]) -> None:
        compiled = self.run(["gcc", "-w", "-DMEMLIM=2048", *flags, "-o", "pan", "pan.c"])
        if compiled.code != 0:
            raise _Undecided(f"the verifier did not compile: {last_words(compiled.output)}", "Correct the model.")

    def _search(self, claim: str | None) -> int:
        """Search for a breach of one claim, or else for deadlocks and failed assertions. Return how many states."""
        command = ["./pan", "-m1000000", "-n"]
        if claim:
            command += ["-a", "-N", claim]
        output = self.run(command).output
        error = _FIRST_ERROR.search(output)
        if error and not _CUT_SHORT.search(error[1]):
            raise _Refuted(self._counterexample(error[1], claim))
        states = re.search(r"(\d+) states, stored", output)
        if not states or not re.search(r"errors: 0\b", output) or _CUT_SHORT.search(output):
            raise _Undecided("SPIN did not search every state.", "Make the model smaller, or raise --budget.")
        return int(states[1])

    def _counterexample(self, error: str, claim: str | None) -> Counterexample:
        """Return the error, with the last steps of the trail that the verifier left."""
        replayed = self.run(["spin", "-t", "-p", f"./{self.file.name}"])
        steps = []
        last_line = None
        for number, process_name, line, statement in _STEP.findall(replayed.output)[-_STEPS_SHOWN:]:
            steps.append(f"{process_name}[{number}] {statement}")
            last_line = int(line)
        if claim:
            error += f" in {claim}"
        return Counterexample(text=f"{self.name}: {error}, after: {'; '.join(steps)}", path=self.path, line=last_line)
