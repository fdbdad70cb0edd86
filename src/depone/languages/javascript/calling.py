"""Starts the probes that record and make calls of JavaScript and TypeScript functions."""

import json
from collections.abc import Sequence
from typing import Any

from depone.core import limits
from depone.languages.calling import Calling
from depone.languages.javascript.framework import PROBES
from depone.languages.job import Job, read_events
from depone.languages.runners import runner_for


class JavaScriptCalling(Calling):
    def record(self, job: Job, routines: Sequence[int]) -> dict[str, str]:
        # The recorder is given nothing to watch. It notes which test made each call, where it can tell.
        variables = runner_for(job.suite).install_probes(job, {}) or {}
        options = variables.get("NODE_OPTIONS", job.env.get("NODE_OPTIONS", ""))
        preload = f"--require {json.dumps(str(PROBES / 'depone_calls.cjs'), ensure_ascii=False)}"
        orders = {"report": str(job.out / "calls.jsonl"), "routines": list(routines)}
        return variables | {"NODE_OPTIONS": f"{preload} {options}", "DEPONE_CALLS": json.dumps(orders)}

    def recorded(self, job: Job) -> list[dict[str, Any]]:
        tests = {event["probes"][0]: event["test"] for event in read_events(job.record) if "test" in event}
        calls = read_events(job.out / "calls.jsonl")
        return [call | {"test": tests.get(call["id"], ["", ""])} for call in calls]

    def caller(self, job: Job, orders: str) -> tuple[list[str], dict[str, str]]:
        memory = f"--max-old-space-size={limits.BEHAVIOUR_BYTES // limits.MIB // 2}"
        return ["node", memory, "--no-warnings", str(PROBES / "depone_caller.cjs"), orders], {}


CALLING = JavaScriptCalling()
