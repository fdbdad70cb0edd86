"""Starts the probes that record and make calls of Python functions."""

from depone.languages.calling import Calling
from depone.languages.functions import Probes
from depone.languages.job import Job
from depone.languages.python import environment
from depone.languages.runners import runner_for


class PythonCalling(Calling):
    def record(self, job: Job, probes: Probes) -> dict[str, str]:
        return runner_for(job.suite).install_probes(job, probes) or {}

    def caller(self, job: Job, orders: str) -> tuple[list[str], dict[str, str]]:
        return [job.program, "-m", "depone_caller", orders], environment.variables(job) | {"PYTHONHASHSEED": "0"}


CALLING = PythonCalling()
