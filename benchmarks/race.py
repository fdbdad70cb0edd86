"""How long a champion takes to be announced beside slow rivals, against its time alone."""

import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from pull import report

from specified import RIGHT, shop
from support import Project


def announced(folder, rivals):
    commands = [f"printf %s {shlex.quote(RIGHT)} > shop/text.py", *["sleep 600"] * rivals]
    words = ["fanout", "race", "slug", f"--count={len(commands)}", *(f"--command={one}" for one in commands)]
    root, began = shop(Project(folder)).root, time.monotonic()
    with subprocess.Popen([sys.executable, "-m", "depone", *words], cwd=root, stdout=-3, stderr=-1, text=True) as race:
        assert any(line.startswith("Champion") for line in race.stderr)
        seconds = time.monotonic() - began
        race.terminate()
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        pairs = [[announced(Path(place, f"{turn}-{rivals}"), rivals) for rivals in (0, 3)] for turn in range(3)]
    ratio = statistics.median(beside / alone for alone, beside in pairs)
    sys.exit(not report("The champion beside three rivals that never finish, against alone", round(ratio, 2), 1.2))
