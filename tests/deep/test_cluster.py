"""A real Dask scheduler with two workers, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from specified import shop
from support import CALC, SEARCHED, TESTS, Project

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def until(holds):
    end = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < end
        time.sleep(0.05)


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address and the workers. Each has a home and a temporary folder of its own."""
    with ExitStack() as stack:

        def start(name, *args):
            (home := tmp_path / name).mkdir()
            env = os.environ | {"PATH": SEARCHED, "TMPDIR": str(home), "HOME": str(home), "WORKER": name}
            log = stack.enter_context((tmp_path / f"{name}.log").open("w"))
            command = [sys.executable, "-m", "dask", *args, *ON_LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=env, stderr=log))
            stack.callback(process.kill)
            return process

        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(told := tmp_path / "scheduler.json"))
        workers = {
            name: start(name, "worker", "--scheduler-file", str(told), "--no-nanny", "--nthreads=1") for name in "ab"
        }
        until(lambda: all("Registered to" in (tmp_path / f"{name}.log").read_text() for name in workers))
        yield json.loads(told.read_text())["address"], workers


def test_the_result_equals_the_local_one_despite_a_killed_worker_and_cancelling_leaves_no_child(
    project, cluster, tmp_path
):
    address, workers = cluster
    skeleton = (
        '{"route": "\'$WORKER\'", "signatures": ["slugify(a)"], "examples": [{"call": "slugify(1)", "returns": 1}], '
    )
    words = (
        "--command",
        f"echo '{skeleton}\"assumptions\": []}}' > skeleton.json",
        "--cluster",
        address,
        "--format=json",
    )
    drafted = json.loads(shop(Project(tmp_path / "shop")).cli("fanout", "skeletons", "slug", *words).stdout)
    assert (drafted["verdict"], set(drafted["strategies"]) <= workers.keys()) == ("ready", True)
    marks = tmp_path / "marks"
    test = (
        "\n\ndef test_free():\n    import calc, os, time\n    if 'WORKER' in os.environ:\n"
        f"        open({str(marks)!r}, 'a').write(f'{{os.environ[\"WORKER\"]}}:{{os.getpid()}} ')\n"
        f"        time.sleep(300 if os.path.exists({str(tmp_path / 'hang')!r}) else 0.5)\n"
        "    assert calc.free(80, 0) and not calc.free(20, 1)\n"
    )
    code = "\n\ndef free(total, bonus):\n    return total >= 50 and bonus == 0\n"
    project.calc().write({"calc.py": CALC + code, "tests/test_calc.py": TESTS + test})
    command = [sys.executable, "-m", "depone", "check", "--deep", "--no-scan", "--format=json"]
    local = json.loads(subprocess.run(command, cwd=project.root, capture_output=True).stdout)
    marks.touch()
    with subprocess.Popen([*command, "--cluster", address], cwd=project.root, stdout=subprocess.PIPE) as process:
        until(lambda: marks.read_text().count("a:") >= 2 or process.poll() is not None)
        workers["a"].kill()
        remote = json.loads(process.stdout.read())
    counts = next(item["counts"] for item in remote["evidence"] if item["id"] == "tests:mutants")
    assert (remote["contentDigest"], counts["killed"] > 0, counts["survived"] > 0) == (
        local["contentDigest"],
        True,
        True,
    )

    project.write({"lock.py": "def f(data):\n    assert data[:1] != b'x'\n"})
    fuzzed = project.cli("verify", "fuzz", "lock:f", "--budget=1", "--cluster", address)
    assert (fuzzed.returncode, "AssertionError, on b'x'" in fuzzed.stdout) == (1, True), fuzzed
    project.write({"lock.py": None})

    (tmp_path / "hang").touch()
    marks.write_text("")
    # With every time limit out of reach, only the cancellation can end the child.
    patient = "from depone.core import limits; limits.MUTANT_GRACE_SECONDS = 900; import depone.__main__"
    command = [sys.executable, "-c", patient, *command[3:], "--budget=900", "--cluster", address]
    with subprocess.Popen(command, cwd=project.root) as process:
        until(marks.read_text)
        process.terminate()
    child = Path("/proc", marks.read_text().split()[0].partition(":")[2])
    until(lambda: not child.exists())
    assert workers["b"].poll() is None
