import os
import subprocess
import sys
from pathlib import Path

CONFTEST = """
import fast

def pytest_configure(config):
    config.pluginmanager.register(fast.WithoutProcesses())
"""
TESTS = """
import contextlib, os, subprocess

def test_starts_one():
    subprocess.run(["touch", "started"])

def test_hides_that_it_starts_one():
    with contextlib.suppress(BaseException):
        os.system("touch started")

def test_passes():
    pass

def test_fails():
    assert False
"""


def test_the_fast_tier_starts_no_process_and_hides_no_failure(tmp_path):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_some.py").write_text(TESTS)
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parent), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "1 failed, 1 passed, 2 skipped" in done.stdout
    assert not (tmp_path / "started").exists()
