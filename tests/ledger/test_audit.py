import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from depone.governance.commands import attest
from depone.ledger import audit, store

WRITER = """
import itertools, pathlib, resource, signal, sys
from depone.ledger import store
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]),) * 2)
for n in itertools.count():
    store.append(pathlib.Path(sys.argv[1]), kind="note", subject=f"{sys.argv[2]}-{n}", body="x" * 2000, at="now")
    print(f"{sys.argv[2]}-{n}", flush=True)
"""


@pytest.fixture
def state(project):
    folder = project.commit().root / ".git/depone"
    for number in range(1, 7):
        kind = "decision" if number == 2 else "check"
        store.append(folder, kind=kind, subject="s", body=f'"private-{number}"', at=f"2026-01-0{number}")
    return folder


def tamper(state, script):
    with closing(sqlite3.connect(state / "ledger.sqlite")) as db:
        db.executescript(f"DROP TRIGGER no_update; DROP TRIGGER no_delete; {script}")


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE entries SET body = '1' WHERE seq = 3",
        "UPDATE entries SET body = NULL WHERE seq = 3",
        "UPDATE entries SET recorded_at = '2020' WHERE seq = 6",
        "DELETE FROM entries WHERE seq = 1",
        ";".join(f"UPDATE entries SET seq = {to} WHERE seq = {at}" for at, to in ((3, 0), (4, 3), (0, 4))),
    ],
)
def test_an_edit_a_removal_and_a_reordering_are_found(state, script):
    assert audit.verify(state).ok
    tamper(state, script)
    assert not audit.verify(state).ok


def test_a_cut_and_a_rewrite_are_found_against_a_checkpoint(project, state, tmp_path):
    public = attest.keygen(key := tmp_path / "key")
    (bundle := tmp_path / "end.json").write_text(attest.checkpoint(project.root, key))
    store.append(state, kind="check", subject="s", body="7", at="later")
    assert attest.verify_ledger(project.root, bundle, public, None).ok
    tamper(state, "DELETE FROM entries WHERE seq > 5")
    done = project.cli("ledger", "verify", "--checkpoint", bundle, "--key", public)
    assert (audit.verify(state).ok, done.returncode, "cut short" in done.stdout) == (True, 1, True)
    store.append(state, kind="check", subject="s", body="other", at="later")
    assert "rewritten" in attest.verify_ledger(project.root, bundle, public, None).problems[0]


def test_retention_and_redaction_leave_a_chain_that_verifies(project, state):
    report = attest.prune_ledger(project.root, "2026-01-04", [5], "Retention")
    rows = [json.loads(line) for line in project.cli("ledger", "export").stdout.splitlines()]
    assert (report.ok, [row["seq"] for row in rows if row["body"] is None]) == (True, [1, 3, 5])
    assert b"private-5" not in (state / "ledger.sqlite").read_bytes()
    with closing(sqlite3.connect(state / "ledger.sqlite")) as db, pytest.raises(sqlite3.Error, match="append-only"):
        db.execute("UPDATE entries SET body = NULL")


def test_eight_writers_a_kill_and_a_full_disk_lose_no_acknowledged_entry(state):
    """A limit on the size of files stands in for the full disk."""

    def start(name, most):
        return subprocess.Popen(
            [sys.executable, "-c", WRITER, state, str(name), str(most)], stdout=-1, stderr=-1, text=True
        )

    with start("full", 100_000) as cramped:
        said, complaint = cramped.communicate()
    acknowledged = said.split()
    for writer in [start(name, shutil.disk_usage(state).free) for name in range(8)]:
        with writer:
            acknowledged += [writer.stdout.readline().strip() for _ in range(3)]
            writer.kill()
            acknowledged += [line.strip() for line in writer.stdout if line.endswith("\n")]
    assert ("could not be written" in complaint, audit.verify(state).ok) == (True, True)
    assert set(acknowledged) <= {entry.subject for entry in store.entries(state, "note")}
