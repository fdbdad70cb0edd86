"""Depone's cost around an agent; or, with names, the coverage matrices of real agents on a scripted model.

Usage: agents.py [NAME…]. The named agents have to be on PATH.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from pull import report

from driven import offline, scripted
from support import Project


def measured(command, cwd):
    """Seconds, and the peak memory in MiB."""
    began = time.monotonic()
    env = os.environ | {"DEPONE_NO_SCAN": "1"}
    process = subprocess.Popen(command, cwd=cwd, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.monotonic() - began, usage.ru_maxrss / 1024


def costs(folder):
    project = Project(folder / "project").commit({"README.md": "# Notes\n"})

    def run(*steps):
        agent = scripted([*steps, ["write", "README.md", "# More\n"]])
        return measured(
            [sys.executable, "-m", "depone", "agent", "run", "Edit", "--enforce", "--", *agent], project.root
        )

    def imported():
        script = "import time; began = time.monotonic(); import acp; print(time.monotonic() - began)"
        return float(subprocess.check_output([sys.executable, "-c", script]))

    overhead = statistics.median(run()[0] / imported() for _ in range(7))
    few, many = (run(["flood", count])[1] for count in (10_000, 100_000))
    return [
        report("A whole run without tests, against importing the SDK", round(overhead, 2), 2),
        report("Memory for 100,000 updates, against 10,000", round(many / few, 2), 1.1),
    ]


def matrices(folder, names):
    found = {}
    for name in names:
        (home := folder / name).mkdir()
        command = ["depone", "agent", "probe", name, "--format", "json", "--pass-env", "MOCK_KEY"]
        done = offline(name, None, command, home, home, os.environ["PATH"].split(os.pathsep))
        found[name] = json.loads(done.stdout or sys.exit(done.stderr))
        print(name, found[name]["agentInfo"], found[name]["transcripts"], file=sys.stderr)
        for key, row in found[name]["protocolCoverage"].items():
            if row["status"] in ("FAIL", "MISSING"):
                print("  ", row["status"], key, *row["notes"], file=sys.stderr)
    print("| Row | " + " | ".join(found) + " |\n|---" + "|---" * len(found) + "|")
    for key in next(iter(found.values()))["protocolCoverage"]:
        statuses = [matrix["protocolCoverage"][key]["status"] for matrix in found.values()]
        if set(statuses) != {"N/A"}:
            print(f"| `{key}` | " + " | ".join(statuses).replace("FAIL", "**FAIL**") + " |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        matrices(Path(place), sys.argv[1:]) if sys.argv[1:] else sys.exit(not all(costs(Path(place))))
