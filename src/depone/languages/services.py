"""Tells from a failure's words that a service, such as a database, refused the connection."""

import re
from typing import NamedTuple


class _Service(NamedTuple):
    name: str
    port: str
    # The words by which its drivers, in any language, name it or themselves.
    words: str


_SERVICES = (
    _Service("PostgreSQL", "5432", r"postgres|psycopg|asyncpg|pg8000|PGSQL|\bPG::|\bpg[xq]\b|pg-pool|accepting TCP/IP"),
    _Service("MySQL", "3306", r"mysql|mariadb|Communications link failure"),
    _Service("Redis", "6379", r"redis|jedis|valkey|Error \d+ connecting to"),
    _Service("MongoDB", "27017", r"mongo|ServerSelectionTimeoutError|server selection (error|timeout)"),
    _Service("AMQP", "5672", r"amqp|rabbitmq|\bpika\b|kombu|Bunny::"),
    _Service("Docker", "2375", r"docker|testcontainers|container runtime"),
)
_REFUSED = re.compile(
    r"connection (was |to \S+ )?refused|ECONNREFUSED|ConnectionRefused|actively refused|Connect call failed"
    r"|Can't connect to (local )?(MySQL )?server|Can't reach database server|Communications link failure"
    r"|(connection to|could not connect to) server.{0,200}No such file|AMQPConnectionError"
    r"|Cannot connect to the Docker daemon|Error while fetching server API version|ENOENT \S*(docker|mysqld?)\.sock"
    r"|Could not find a (valid Docker environment|working container runtime)"
    # Node tries each address of a host, and the error for them all has no message.
    r"|^AggregateError\W*$",
    re.IGNORECASE | re.MULTILINE,
)
_HOST = r"(?P<host>\[[\da-f:]+\]|::1|localhost|\d+(?:\.\d+){3}|[a-z][\w-]*(?:\.[a-z][\w-]*)*)"
_PORT = r"(?P<port>\d{2,5})\b"
_ADDRESSES = (
    rf"""server at "{_HOST}"(?: \(.*?\))?, port {_PORT}""",
    rf"""on host "{_HOST}".{{0,80}}?on port {_PORT}""",
    rf"""\(['"]{_HOST}['"], {_PORT}""",
    rf"(?:REFUSED|tcp|to|at|on|Error:|Address:) [`'\[]?(?:\w+://)?(?<![\w/.]){_HOST}`?:`?{_PORT}",
    rf"(?<![\w/.])(?=localhost|[\d\[]){_HOST}:{_PORT}",
)
_SOCKET = re.compile(r"/(?!/)[\w./-]*(\.s\.PGSQL\.\d+|\.sock)\b")
_FAILED_CHECK = re.compile(r"\s*(AssertionError|assert |Error: expect\()")
_MOST_CHARACTERS = 20_000


def refusing(message: str, output: str = "") -> str | None:
    """Return the service that refused a test's connection, with its address, or None if that is not why it failed.

    A bare socket's error names neither. The runner's `output` then may, in the traceback.
    """
    message = message[:_MOST_CHARACTERS]
    if _FAILED_CHECK.match(message) or not _REFUSED.search(message):
        return None
    address = _address_in(message)
    service = _service_in(message, address)
    if service is None and not address:
        nearby = _before_a_refusal(output)
        address = _address_in(nearby)
        service = _service_in(nearby, address)
    if service is None:
        return None
    if not address:
        return service.name
    return f"{service.name} at {address}"


def _before_a_refusal(output: str) -> str:
    refusal = _REFUSED.search(output)
    if refusal is None:
        return ""
    return output[max(0, refusal.start() - 1500) : refusal.end() + 200]


def _address_in(text: str) -> str:
    for pattern in _ADDRESSES:
        for found in re.finditer(pattern, text, re.IGNORECASE | re.DOTALL):
            is_a_line_of_a_file = re.search(r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|php)$", found["host"])
            if not is_a_line_of_a_file:
                return f"{found['host']}:{found['port']}"
    socket = _SOCKET.search(text)
    if socket:
        return socket[0]
    host = re.search(r"server on '([\w.-]+)'", text)
    return host[1] if host else ""


def _service_in(text: str, address: str) -> _Service | None:
    for service in _SERVICES:
        if address.endswith(f":{service.port}"):
            return service
    for service in _SERVICES:
        if re.search(service.words, text, re.IGNORECASE):
            return service
    return None
