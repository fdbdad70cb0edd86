import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from depone.core import limits
from depone.system import process, survivors


def run(code, **options):
    return process.run([sys.executable, "-c", code], cwd=Path(), env=os.environ, **{"seconds": 60, **options})


def test_output_is_bounded_and_keeps_the_end():
    done = run("print('x' * 5_000_000); print('end')", keep=1000)
    assert (done.code, len(done.output), done.cut, done.output[-4:]) == (0, 1000, True, "end\n")


def test_a_timeout_has_no_exit_status():
    assert run("import time; time.sleep(600)", seconds=0.3).code is None


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("detached", [False, True])
def test_no_child_outlives_the_run(detached):
    done = run(f"import subprocess; print(subprocess.Popen(['sleep', '600'], start_new_session={detached}).pid)")
    command = Path(f"/proc/{int(done.output)}/cmdline")
    assert not command.exists() or not command.read_bytes()


def test_a_missing_program_is_a_result():
    assert process.run(["no-such-program"], cwd=Path(), env=os.environ, seconds=5).code == 127


def test_the_wait_for_the_dying_lasts_until_they_are_dead_and_leaves_their_exit_status():
    with subprocess.Popen(["sh", "-c", "sleep 0.2; exit 7"]) as slow:
        survivors.wait_until_dead([psutil.Process(slow.pid)])
        assert slow.poll() == 7


def test_the_wait_gives_up_on_a_process_that_does_not_die(monkeypatch):
    monkeypatch.setattr(limits, "DYING_SECONDS", 0.05)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stuck:
        survivors.wait_until_dead([psutil.Process(stuck.pid)])
        assert stuck.poll() is None


# Like the first process of many containers, it inherits every orphan and collects none.
CARELESS_INIT = """
import ctypes, os, pathlib, sys, psutil
from depone.system import process
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
for _ in range(15):  # Who dies first is a race.
    with process.started(sys.argv[1], cwd=pathlib.Path(), env=os.environ, supervised=True) as shell:
        shell.stdout.readline()
print([child.name() for child in psutil.Process().children()])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs the launcher")
@pytest.mark.parametrize(
    "command",
    [
        "echo started; exec sleep 600",
        "sleep 600 & echo started; wait",
        "(setsid env -i sleep 600 &); echo started; sleep 600",
    ],
)
def test_a_supervised_run_that_is_cut_short_leaves_nothing_for_the_system_to_collect(command):
    done = subprocess.run([sys.executable, "-c", CARELESS_INIT, command], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
