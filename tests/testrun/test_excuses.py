"""A failure on the base excuses one with the change only if it is the same, and a service that is down excuses none."""

import socket
import sqlite3

import pytest

from support import BROKEN, CALC, FIXED, TESTS, needs, policy

STORE = "import sqlite3\n\n\ndef names():\n"
STORE += "    return sqlite3.connect('app.db').execute('select name from users').fetchall()\n"
STORE_TESTS = "import store\n\n\ndef test_names():\n    assert store.names() == []\n"
CLIENT = (
    "import socket\n\nPORT = {port}\n\n\ndef ping():\n    try:\n"
    "        socket.create_connection(('127.0.0.1', PORT)).close()\n    except OSError as error:\n"
    "        raise RuntimeError(f'Error {{error.errno}} connecting to 127.0.0.1:{{PORT}}. Connection refused.')\n"
    "    return True\n"
)
CLIENT_TESTS = "import client\n\n\ndef test_ping():\n    assert client.ping()\n"


def test_a_test_that_fails_in_a_new_way_is_not_already_failing(project):
    project.calc({"calc.py": BROKEN})
    result = project.check({"calc.py": CALC.replace("a + b", "a + c")})
    assert result.verdict == "blocked", result
    assert "The base fails too, but for another reason (assert -1 == 5" in result.one("tests.failing").message


def test_a_message_that_varies_by_chance_is_still_one_failure(project):
    varying = "\n\ndef test_red(tmp_path):\n    import secrets\n    raise OSError(tmp_path, secrets.token_urlsafe())\n"
    result = project.calc({"tests/test_calc.py": TESTS + varying}).check({"calc.py": FIXED})
    assert (result.verdict, result.rules) == ("attention", {"tests.already_failing"})


def test_a_package_that_both_sides_lack_is_already_failing(project):
    result = project.calc({"tests/test_more.py": "import absent\n"}).check({"calc.py": FIXED})
    assert (result.verdict, result.rules) == ("attention", {"tests.already_failing"})


def test_a_database_that_the_changes_migration_altered_is_no_excuse(project):
    project.calc({".gitignore": "app.db\n", "store.py": STORE, "tests/test_store.py": STORE_TESTS})
    migration = "alter table users rename column name to full_name;\n"
    with sqlite3.connect(project.root / "app.db") as database:
        database.executescript(f"create table users (name); {migration}")

    result = project.check({"migrations/002.sql": migration})
    assert result.verdict == "blocked", result
    assert "app.db, which migrations/002.sql may have altered" in result.one("tests.failing").message
    assert project.check({"store.py": STORE.replace("select name", "select full_name")}).verdict == "ready"


@needs("make")
def test_a_command_that_ended_green_on_the_base_and_cannot_start_is_the_changes_failure(project):
    project.environment()
    makefile = "test:\n\tpython calc.py\n"
    project.commit({"calc.py": CALC, "Makefile": makefile, **policy("tests: {command: make test}")})
    assert project.check({"calc.py": "def add(:\n"}).verdict == "blocked"


@pytest.fixture
def ports():
    """One port on which a server listens, and one that refuses."""
    with socket.create_server(("127.0.0.1", 0)) as up, socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        yield up.getsockname()[1], down.getsockname()[1]


def test_a_service_that_is_down_is_named_and_not_tried_again_and_again(project, ports):
    _, down = ports
    project.calc({"client.py": CLIENT.format(port=down), "tests/test_client.py": CLIENT_TESTS})
    steps = []
    result = project.check({"calc.py": FIXED}, progress=steps.append)
    assert result.verdict == "needs_evidence", result
    assert f"Redis at 127.0.0.1:{down} refused the connection" in result["tests:pass"].reason
    assert len([step for step in steps if step.startswith("Running")]) == 2

    broken = project.check({"calc.py": BROKEN})
    assert broken.one("tests.failing").tests == ("tests/test_calc.py::test_add",)
    skipped = TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")
    assert "tests.silenced" in project.check({"tests/test_calc.py": skipped}).rules


def test_a_change_that_breaks_the_address_is_blocked(project, ports):
    up, down = ports
    project.calc({"client.py": CLIENT.format(port=up), "tests/test_client.py": CLIENT_TESTS})
    assert project.check({"client.py": CLIENT.format(port=down)}).verdict == "blocked"


def test_a_service_that_the_whole_suite_needs_is_named(project, ports):
    _, down = ports
    setup = "import client\n\n\ndef pytest_sessionstart():\n    client.ping()\n"
    project.calc({"client.py": CLIENT.format(port=down), "conftest.py": setup})
    steps = []
    result = project.check({"calc.py": FIXED}, progress=steps.append)
    assert result.verdict == "needs_evidence", result
    assert f"Redis at 127.0.0.1:{down}" in result["tests:pass"].reason
    assert len([step for step in steps if step.startswith("Running")]) <= 2
