"""Measures `depone check` against its targets, as ratios and counts from one run. Exits 1 on a miss.

Needs pytest beside Depone, and a POSIX system for peak memory.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

Row = tuple[str, str, bool]
ENV = os.environ | {"VIRTUAL_ENV": sys.prefix}
TEST = "def test_{n}():\n    assert sum(half(2 * i) for i in range({work})) >= 0\n\n\n"


def repository(folder: Path, files: dict[str, str]) -> Path:
    write(folder, {".gitignore": "__pycache__\n.pytest_cache\n", **files})
    who = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost", "-c", "commit.gpgSign=false")
    for args in (("init", "-q", "-b", "main"), ("add", "-A"), ("commit", "-qm", "Base")):
        subprocess.run(["git", *who, *args], cwd=folder, check=True)
    return folder


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def measure(folder: Path, *args: str) -> tuple[float, float, str, str]:
    """Seconds, peak megabytes, stdout and stderr of `python -m ARGS`."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.monotonic()
        child = subprocess.Popen([sys.executable, "-m", *args], cwd=folder, env=ENV, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - started
        child.returncode = status
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{args} failed: {err.read()}{out.read()}")
        return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), out.read(), err.read()


def first_check(folder: Path) -> tuple[float, float, str, str]:
    """A check that finds nothing stored. With `--fresh` it would not trace the tests, and so would cost less."""
    shutil.rmtree(folder / ".git/depone", ignore_errors=True)
    return measure(folder, "depone", "check", "--no-scan")


def small_change(folder: Path, work: int, shown: bool) -> Iterator[Row]:
    tests = "from calc import half\n\n\n" + "".join(TEST.format(n=n, work=work) for n in range(20))
    files = {f"tests/test_{n}.py": tests for n in range(10)}
    repository(folder, {"calc.py": "def half(n):\n    return n // 2\n", **files})
    new = f"def test_new():\n    assert half({'3) == 1.5' if shown else '8) == 4'}\n"
    write(folder, {"calc.py": "def half(n):\n    return n / 2\n", "tests/test_0.py": tests + new})
    plain = sorted(measure(folder, "pytest", "-q")[0] for _ in range(3))[1]
    runs = [first_check(folder) for _ in range(3)]
    seconds = sorted(run[0] for run in runs)[1]
    right = runs[0][2].startswith("READY" if shown else "ATTENTION")
    name = f"One source and one test file, {'a' if shown else 'no'} test fails before, {plain:.1f} s suite"
    share = seconds / (1.5 * plain + 4)
    yield name, f"{seconds:.1f} s, {share:.2f} of the allowance", right and share <= 1
    again = measure(folder, "depone", "check", "--no-scan")[3].count("Running")
    yield "  the same tree again", f"{again} runs", again == 0


def many_files(folder: Path) -> Iterator[Row]:
    module = "".join(f'def step_{n}(value):\n    return value + {n}, "step {{0}}"\n\n\n' for n in range(60))
    tests = "".join(TEST.format(n=n, work="{0}") for n in range(20))
    results = []
    for count in (300, 3000):
        names = [f"tests/test_{n}.py" if n % 5 == 0 else f"src/p{n % 40}/m{n}.py" for n in range(count)]
        texts = [
            {name: (tests if "test" in name else module).format(n + edit) for n, name in enumerate(names)}
            for edit in (0, 1)
        ]
        write(repository(folder / str(count), texts[0]), texts[1])
        results.append(measure(folder / str(count), "depone", "check", "--no-run", "--no-scan"))
    ratio, megabytes = results[1][0] / results[0][0], results[1][1]
    yield "--no-run, 3,000 files against 300", f"{ratio:.1f} times ({results[1][0]:.1f} s)", ratio <= 12
    yield "--no-run, 3,000 files, peak memory", f"{megabytes:.0f} MB", megabytes < 300


def standard_library(folder: Path) -> Iterator[Row]:
    repository(folder, {})
    skipped = shutil.ignore_patterns("site-packages", "__pycache__", "config-*", "lib-dynload")
    shutil.copytree(sysconfig.get_path("stdlib"), folder / "lib", ignore=skipped)
    for flags, scanners in ((("--no-scan",), "built-in rules"), ((), "with the installed scanners")):
        seconds, _, out, _ = measure(folder, "depone", "check", "--no-run", "--format", "json", *flags)
        result = json.loads(out)
        secrets = [finding for finding in result["findings"] if finding["rule"].startswith("security.")]
        blocking = [f"{f['path']}:{f['line']}" for f in secrets if f["severity"] in ("high", "critical")]
        finished = all(finding["rule"] != "change.scanner_failed" for finding in result["findings"])
        figure = f"{len(blocking)} of {len(secrets)} secret findings block ({seconds:.0f} s) {' '.join(blocking)}"
        yield f"The standard library, {result['changedFiles']:,} files, {scanners}", figure, finished and not blocking


def main() -> None:
    met = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in (
            small_change(folder / "quick", 10, True),
            small_change(folder / "slow", 400_000, True),
            small_change(folder / "unshown", 400_000, False),
            many_files(folder / "many"),
            standard_library(folder / "stdlib"),
        ):
            for title, figure, ok in rows:
                print(f"{'met   ' if ok else 'MISSED'}  {title}: {figure}", flush=True)
                met = met and ok
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
