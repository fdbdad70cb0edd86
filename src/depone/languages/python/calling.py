"""Starts the probes that record and make calls of Python functions."""

import json
from collections.abc import Sequence
from typing import Any

from depone.languages.calling import Calling
from depone.languages.job import Job, read_events
from depone.languages.python import environment
from depone.languages.runners import runner_for


class PythonCalling(Calling):
    def record(self, job: Job, routines: Sequence[int]) -> dict[str, str]:
        # The recorder is given nothing to watch, and only says which test is running.
        variables = runner_for(job.suite).install_probes(job, {}) or {}
        orders = {"report": str(job.out / "calls.jsonl"), "routines": list(routines)}
        return variables | {"DEPONE_CALLS": json.dumps(orders)}

    def recorded(self, job: Job) -> list[dict[str, Any]]:
        return read_events(job.out / "calls.jsonl")

    def caller(self, job: Job, orders: str) -> tuple[list[str], dict[str, str]]:
        return [job.program, "-m", "depone_caller", orders], environment.variables(job) | {"PYTHONHASHSEED": "0"}


CALLING = PythonCalling()
