import hashlib
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from depone.core.digest import digest
from depone.ledger import store


def rows(folder, query="SELECT * FROM entries ORDER BY seq"):
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as db:
        return db.execute(query).fetchall()


def test_writers_at_once_make_one_chain(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        numbers = list(
            pool.map(lambda n: store.append(tmp_path, kind="k", subject="s", body=str(n), at="t"), range(24))
        )
    assert sorted(numbers) == list(range(1, 25))
    last = "0" * 64
    for seq, at, kind, subject, body, body_digest, previous, link in rows(tmp_path):
        assert (previous, body_digest) == (last, hashlib.sha256(body.encode()).hexdigest())
        assert link == digest([seq, at, kind, subject, body_digest, previous])
        last = link


@pytest.mark.parametrize("statement", ["DELETE FROM entries", "UPDATE entries SET body = ''"])
def test_it_is_append_only(tmp_path, statement):
    store.append(tmp_path, kind="k", subject="s", body="b", at="t")
    with pytest.raises(sqlite3.IntegrityError):
        rows(tmp_path, statement)


def test_each_check_is_recorded(project):
    result = project.commit().read({"a.py": "1"})
    recorded = rows(project.root / ".git/depone")
    assert [(row[2], json.loads(row[4])) for row in recorded[:1]] == [("check", json.loads(result.json))]
    assert [row[2] for row in recorded[1:]] == ["review"]


def test_a_damaged_ledger_is_left_alone_and_costs_no_verdict(project):
    project.commit().write({".git/depone/ledger.sqlite": "not a database" * 20})
    with pytest.warns(UserWarning, match="not recorded"):
        assert project.read({"a.py": "1"}).verdict == "attention"
    assert (project.root / ".git/depone/ledger.sqlite").read_text() == "not a database" * 20
