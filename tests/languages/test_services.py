import pytest

from depone.languages.services import refusing


@pytest.mark.parametrize(
    ("message", "service"),
    [
        (
            'OperationalError: connection to server at "db" (10.0.0.2), port 5433 failed: Connection refused\n'
            " Is the server running on that host and accepting TCP/IP connections?",
            "PostgreSQL at db:5433",
        ),
        (
            'connection to server on socket "/tmp/.s.PGSQL.5432" failed: No such file',
            "PostgreSQL at /tmp/.s.PGSQL.5432",
        ),
        ("OSError: Connect call failed ('127.0.0.1', 5432)", "PostgreSQL at 127.0.0.1:5432"),
        ("store_test.go:12: dial tcp [::1]:5432: connect: connection refused", "PostgreSQL at [::1]:5432"),
        ("Can't reach database server at `localhost:5432`", "PostgreSQL at localhost:5432"),
        (
            "PSQLException: Connection to localhost:5432 refused. Check that the hostname",
            "PostgreSQL at localhost:5432",
        ),
        (
            "(2003, \"Can't connect to MySQL server on 'localhost' ([Errno 111] Connection refused)\")",
            "MySQL at localhost",
        ),
        ("Error: connect ECONNREFUSED ::1:6379", "Redis at ::1:6379"),
        ("ServerSelectionTimeoutError: localhost:27018: [Errno 111] Connection refused", "MongoDB at localhost:27018"),
        ("pika.exceptions.AMQPConnectionError", "AMQP"),
        ("Cannot connect to the Docker daemon at unix:///var/run/docker.sock.", "Docker at /var/run/docker.sock"),
        ("Error: connect ECONNREFUSED 127.0.0.1:3000", None),
        ("AssertionError: 'Redis: Connection refused' != 'ok'", None),
        ("psycopg.errors.UndefinedColumn: column users.name does not exist", None),
    ],
)
def test_a_refusal_names_its_service(message, service):
    assert refusing(message) == service


def test_a_bare_sockets_error_is_explained_by_its_traceback():
    error = "ConnectionRefusedError: [Errno 111] Connection refused"
    traceback = f'db.py:4: in connect\n    socket.create_connection(("localhost", 5432))\nE   {error}'
    assert refusing(error, traceback) == "PostgreSQL at localhost:5432"
    assert refusing(error, traceback.replace("5432", "8000")) is None
