import sqlite3
from contextlib import closing

import pytest

from depone.core.errors import DeponeError
from depone.system import lock


def is_free(folder):
    with lock.attempt(folder, seconds=0) as is_held:
        return is_held


def test_a_lock_has_one_holder_and_ends_with_it(tmp_path):
    with lock.exclusive(tmp_path / "new"):
        # The second try shows that a failed one does not release the holder's lock.
        assert [is_free(tmp_path / "new"), is_free(tmp_path / "new")] == [False, False]
    assert is_free(tmp_path / "new")


@pytest.mark.parametrize("statement", ["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE"])
def test_it_excludes_the_locks_of_the_release_and_they_exclude_it(tmp_path, statement):
    with closing(sqlite3.connect(tmp_path / "lock", timeout=0, isolation_level=None)) as older:
        with lock.exclusive(tmp_path), pytest.raises(sqlite3.OperationalError, match="locked"):
            older.execute(statement)
        older.execute(statement)
        assert not is_free(tmp_path)


def test_a_damaged_lock_is_an_error_and_no_reason_to_wait(tmp_path):
    (tmp_path / "lock").write_text("This is no database. " * 50)
    with pytest.raises(DeponeError, match="could not be locked"):
        is_free(tmp_path)
