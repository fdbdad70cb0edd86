"""The guard is proved by raising the audit events themselves, so no packet is ever aimed anywhere."""

import socket
import subprocess
import sys

import pytest
from loopback import NetworkRefusedError


@pytest.mark.parametrize(
    "event",
    [("socket.connect", None, ("outside.invalid", 443)), ("socket.getaddrinfo", "outside.invalid", 443, 0, 0, 0)],
)
def test_other_hosts_are_refused(event):
    with pytest.raises(NetworkRefusedError):
        sys.audit(*event)


def test_a_child_process_is_guarded_too():
    code = "import sys; sys.audit('socket.connect', None, ('outside.invalid', 443))"
    assert "loopback only" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_loopback_is_allowed():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        assert client.getpeername() == server.getsockname()
