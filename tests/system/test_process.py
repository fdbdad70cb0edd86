import os
import sys
from pathlib import Path

import pytest

from depone.system import process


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
