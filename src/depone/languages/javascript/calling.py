"""Starts the probes that record and make calls of JavaScript and TypeScript functions."""

from depone.core import limits
from depone.languages.calling import Calling
from depone.languages.functions import Probes
from depone.languages.javascript import recorder
from depone.languages.javascript.framework import PROBES
from depone.languages.job import Job


class JavaScriptCalling(Calling):
    def record(self, job: Job, probes: Probes) -> dict[str, str]:
        return recorder.install(job, probes)

    def caller(self, job: Job, orders: str) -> tuple[list[str], dict[str, str]]:
        memory = f"--max-old-space-size={limits.BEHAVIOUR_BYTES // limits.MIB // 2}"
        return ["node", memory, "--no-warnings", str(PROBES / "depone_caller.cjs"), orders], {}


CALLING = JavaScriptCalling()
