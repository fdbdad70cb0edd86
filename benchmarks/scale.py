"""A ledger of a million entries, a fleet of a thousand repositories on the fake, and the reports at their largest."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from agents import measured
from pull import report

from depone.ledger import store
from fake_github import Hub
from support import Project

DEPONE = [sys.executable, "-m", "depone"]


def filled(folder, entries, kind="note", body="{}"):
    project = Project(folder).commit()
    with store.writing(project.root / ".git/depone") as db:
        for number in range(entries):
            store.insert(db, kind, str(number), body, "2026-01-01T00:00:00.000Z")
    return project.root


def ledger(folder):
    empty, small, large = (filled(folder / str(size), size) for size in (0, 10_000, 1_000_000))
    few, many = (measured([*DEPONE, "ledger", "verify"], root)[1] for root in (small, large))

    def appending(root):
        began = time.perf_counter()
        store.append(root / ".git/depone", kind="note", subject="", body="{}", at="2026")
        return time.perf_counter() - began

    ratio = statistics.median(appending(large) / appending(empty) for _ in range(101))
    return [
        report("Memory to verify 1,000,000 entries, against 10,000", round(many / few, 2), 1.1),
        report("Appending to 1,000,000 entries, against none", round(ratio, 2), 2),
    ]


def fleet(folder):
    hub, seconds = Hub(), []
    hub.validate = False
    os.environ.update(hub.env, XDG_CACHE_HOME=str(folder))
    for size in (100, 1000):
        hub.twins = [f"acme/r{number}" for number in range(size - 1)]
        seconds.append(measured([*DEPONE, "fleet", "acme", "--enforce"], folder)[0])
    hub.close()
    return [report("A fleet of 1,000, against 100", round(seconds[1] / seconds[0], 1), 12)]


def reports(folder):
    project = Project(folder / "large").commit({f"src/m{n}.py": "A = 1\n" * 60 for n in range(3000)})
    project.write({f"src/m{n}.py": f'password = "hunter{n}!x"\n' + f"B = '{'<&>' * 30}'\n" * 60 for n in range(3000)})
    page = project.cli("check", "--no-run", "--no-scan", "--format", "html").stdout
    assert "Left out for size" in page
    body = Project(folder / "small").commit().read({"a.py": "A = 1\n"}).json
    few, many = (measured([*DEPONE, "report"], filled(folder / f"r{n}", n, "check", body))[0] for n in (5000, 50_000))
    return [
        report("Megabytes in the report of 3,000 files", round(len(page.encode()) / 1e6, 1), 5),
        report("The dashboard of 50,000 checks, against 5,000", round(many / few, 1), 12),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        sys.exit(not all([*ledger(Path(place)), *fleet(Path(place)), *reports(Path(place))]))
