"""Talks to the process that calls one version's functions.

Depone writes a line with a list of requests. The process answers each with a line of JSON that begins with `@depone`.

A request to `load` names the function for the calls that follow, and is answered with its `module` or a `problem`.
The answer to a `call` is one of these:

- `returned`, or `raised` with its `message` and the `last` mark that was passed. Beside them stand what was `printed`
  and `complained` of, the `marks` and number of `steps`, and whether it drew on `random`. The arguments are under
  `left` if the call changed them, else under `given`, and it `hides` something if they cannot be looked into.
  `called` has its calls of mocks. `same` and `aside` hold what a caller seldom sees: shared objects, calls of
  callbacks, and waits. In Python, `slept` is the sum of those waits.
- `refused`, with the effect that the call tried to have.
- `cut`, if it took too many `steps`, too much memory (`size`) or, as a last stop, too much `time`.
- `unfit`, with the reason why its arguments would not serve.
"""

import json
import os
import re
import select
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

import psutil

from depone.behaviour.rules.answers import Answer
from depone.core import limits
from depone.languages.calling import calling_of
from depone.languages.job import Job, Toolchain
from depone.languages.routines import Encoded
from depone.languages.suites import Suite
from depone.system import process, sandbox
from depone.testrun.collect import confinement
from depone.testrun.collect.executor import SuiteExecutor

# Why no function can be called on this system, if there is a reason.
OBSTACLE = "Calls cannot be restrained on Windows." if sys.platform == "win32" else ""

_MOST_PARTS = 5000
_MOST_TIMED_PARTS = 5_000_000
_PREFIX = b"@depone "
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{6,}")
_MOST_STARTS = 5
_LOOK_SECONDS = 0.5
# A process that has had no CPU at all for this long is waiting for something that will not come.
_IDLE_SECONDS = 15


def without_addresses(text: str) -> str:
    """Return a probe's text without the addresses of objects, which differ from one run to the next."""
    return _ADDRESS.sub("0x…", text)


class Caller:
    """One version's process. It is started again, a few times at most, when an input ends it.

    If it `is_timed`, its steps are not counted, and its calls may take longer and have larger values.
    """

    def __init__(self, job: Job, search_path: Sequence[str], *, is_timed: bool) -> None:
        self._job = job
        orders = {
            "copy": str(job.copy),
            "path": list(search_path),
            "steps": 0 if is_timed else limits.BEHAVIOUR_STEPS,
            "parts": _MOST_TIMED_PARTS if is_timed else _MOST_PARTS,
            "callBytes": limits.BEHAVIOUR_CALL_BYTES,
            "bytes": limits.BEHAVIOUR_BYTES,
        }
        self._command, self._variables = calling_of(job.suite.language).caller(job, json.dumps(orders))
        self._call_seconds = limits.BEHAVIOUR_TIMED_CALL_SECONDS if is_timed else limits.BEHAVIOUR_CALL_SECONDS
        self._running = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        self._unread = b""
        self._starts = 0
        self._ended_by = ""
        self.ran_out_of_time = False

    def close(self) -> None:
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()
        self._running.close()
        self._process = None
        self._unread = b""

    def send(self, target: dict[str, Any], calls: Sequence[Encoded]) -> None:
        """Hand over some calls of one function. `receive` gives their answers."""
        requests = [{"load": target}, *({"call": call} for call in calls)]
        with suppress(OSError):
            if self._process is None and self._starts < _MOST_STARTS:
                self._start()
            if self._process and self._process.stdin:
                self._process.stdin.write(json.dumps(requests).encode() + b"\n")
                self._process.stdin.flush()

    def _start(self) -> None:
        job = self._job
        self._starts += 1
        starting = process.started(
            self._command,
            cwd=job.folder,
            env=job.env | self._variables,
            box=job.box,
            fed=True,
            stderr=subprocess.DEVNULL,
            overlays=job.overlays,
            supervised=True,
        )
        self._process = self._running.enter_context(starting)

    def receive(self, calls: int) -> tuple[Answer, list[Answer]]:
        """Return the answer to the loading, and those to the calls. They end with a call that ended the process."""
        loaded = self._next(limits.BEHAVIOUR_SECONDS) or {"problem": "its process gave no answer"}
        answers: list[Answer] = []
        while self._process and len(answers) < calls:
            answers.append(self._next(self._call_seconds) or {"cut": self._ended_by})
        return loaded, answers

    def usage(self) -> tuple[float, int]:
        """Return the seconds of CPU and the bytes that the process has taken, with those that wrap it."""
        seconds = 0.0
        size = 0
        if self._process:
            with suppress(psutil.Error):
                outermost = psutil.Process(self._process.pid)
                for one in (outermost, *outermost.children(recursive=True)):
                    seconds += sum(one.cpu_times()[:2])
                    size = max(size, one.memory_info().rss)
        return seconds, size

    def _next(self, most_seconds: float) -> Answer | None:
        # A process that ends by itself has most likely run out of memory.
        self._ended_by = "size"
        line = self._line(most_seconds)
        while line is not None and not line.startswith(_PREFIX):
            line = self._line(most_seconds)
        if line is not None:
            # The versions lie in different folders, and their objects at different addresses.
            text = line.removeprefix(_PREFIX).decode("utf-8", "replace").replace(str(self._job.copy), ".")
            text = text.replace(self._job.env["TMPDIR"], "TMPDIR")
            with suppress(ValueError):
                answer: Answer = json.loads(without_addresses(text))
                return answer
        self.close()
        return None

    def _line(self, most_seconds: float) -> bytes | None:
        """Return the next line, or None if the process has ended or has to be stopped."""
        if self._process is None or self._process.stdout is None:
            return None
        stream = self._process.stdout.fileno()
        while b"\n" not in self._unread:
            data = os.read(stream, 1 << 16) if self._waits_for(stream, most_seconds) else b""
            if not data or len(self._unread) > limits.REPORT_BYTES:
                return None
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _waits_for(self, stream: int, most_seconds: float) -> bool:
        """Return whether output came in time. Only the process's own CPU counts, so other load decides nothing."""
        readings: list[float] = []
        idle_looks = int(_IDLE_SECONDS / _LOOK_SECONDS)
        while not select.select([stream], [], [], _LOOK_SECONDS)[0]:
            seconds, size = self.usage()
            if size > limits.BEHAVIOUR_BYTES:
                return False
            readings.append(seconds)
            is_idle = len(readings) > idle_looks and seconds - readings[-idle_looks] < 0.05
            if is_idle or seconds - readings[0] > most_seconds:
                self._ended_by = "time"
                self.ran_out_of_time = True
                return False
        return True


@contextmanager
def in_a_copy(
    executor: SuiteExecutor,
    suite: Suite,
    tools: Toolchain,
    tree: str,
    search_path: Sequence[str],
    *,
    is_timed: bool = False,
) -> Iterator[Caller]:
    """Yield a caller in a new copy of a tree. In a sandbox, even native code can write nowhere and reach no host."""
    with executor.job(suite, tools, tree, None, limits.BEHAVIOUR_SECONDS) as job:
        if not sandbox.obstacle():
            repo = executor.repo
            box = sandbox.Box(
                writable=(),
                hidden=(*confinement.hidden(executor.policy, repo), *executor.credentials),
                needed=(job.copy, *job.checkouts, repo.common_dir, *sandbox.named_in([job.program], job.env)),
            )
            job = replace(job, box=box)
        with closing(Caller(job, search_path, is_timed=is_timed)) as caller:
            yield caller
