"""Agents for tests: a scripted one, and real ones on a scripted model."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).parent
MODULES = HERE.parent / "toolchains/agents/node_modules"
NODE = HERE.parent.parent / ".tools/peers/bin"


def scripted(*turns, fault="none"):
    return [sys.executable, "-I", "-S", str(HERE / "scripted.py"), fault, *([json.dumps(turns)] if turns else [])]


def offline(agent, steps, command, cwd, home, more_path=()):
    """With an empty environment, a dummy key, and a network namespace that has only loopback."""
    path = [*more_path, MODULES / "opencode-linux-x64/bin", MODULES / ".bin", NODE, sysconfig.get_path("scripts")]
    env = [f"PATH={os.pathsep.join(map(str, [*path, '/usr/bin', '/bin']))}", f"HOME={home}", "DEPONE_NO_SCAN=1"]
    alone = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    words = ["env", "-i", *env, *alone, sys.executable, HERE / "real.py", agent, json.dumps(steps), *command]
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(**json.loads(done.stdout))


def running(word):
    """The processes that have a word in their command line."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file.parent.name] * (word.encode() in file.read_bytes())
        except OSError:
            continue
    return found
