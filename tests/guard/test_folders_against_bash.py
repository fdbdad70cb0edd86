"""The guard's idea of where a line writes, against what Bash does with that line."""

import os
import random
import subprocess

import pytest

from depone.guard.effects import WRITE
from depone.guard.shell import script

CHANGES = ("cd here", "cd missing", "cd here 2>&1", "cd missing 2>/dev/null", "builtin cd here", "A=1 cd missing")
STEPS = ("true", "false", "touch F", "echo > F", "true 2>&1 | tee F", "echo > F | cat", "cd here 2>&1 | cat", "exit")


def random_line(chance):
    """Return some chains. A `cd` only ever opens one, since the guard takes every branch to run."""
    chains = []
    for _ in range(chance.randint(1, 3)):
        words = [chance.choice(CHANGES + STEPS[:-1])]
        for _ in range(chance.randint(0, 3)):
            words += [chance.choice(["&&", "&&", "||"]), chance.choice(STEPS)]
        chains.append(" ".join(words))
    line = chance.choice(["; ", "\n"]).join([*chains, "touch F"])
    for number in range(line.count("F")):
        line = line.replace("F", f"file{number}", 1)
    return line


@pytest.mark.parametrize("seed", range(3))
def test_every_file_that_bash_writes_was_foreseen(tmp_path, seed):
    (tmp_path / "here").mkdir()
    chance = random.Random(seed)
    files_written = 0
    for _ in range(60):
        line = random_line(chance)
        foreseen = {effect.target for effect in script.of_line(line, str(tmp_path)) if effect.kind == WRITE}
        subprocess.run(["bash", "-c", line], cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
        for path in list(tmp_path.rglob("file*")):
            assert str(path) in map(os.path.normpath, foreseen), line
            path.unlink()
            files_written += 1
    assert files_written > 60
