"""Keeps the suite on loopback: in this process, and in the Python processes that it starts."""

import ipaddress
import os
import sys
from pathlib import Path


class NetworkRefusedError(RuntimeError):
    pass


def _is_local(host):
    try:
        return host in (None, "", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _audit(event, args):
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0].decode() if isinstance(args[0], bytes) else args[0]
    else:
        return
    if not _is_local(host):
        raise NetworkRefusedError(f"tests reach loopback only, not {host}")


def install():
    sys.addaudithook(_audit)


def child_environment():
    """Python children load the guard. The other toolchains are told to stay offline."""
    offline = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CARGO_NET_OFFLINE": "true", "npm_config_offline": "true"}
    path = [str(Path(__file__).with_name("offline")), os.environ.get("PYTHONPATH")]
    return {**offline, "GIT_ALLOW_PROTOCOL": "file", "PYTHONPATH": os.pathsep.join(filter(None, path))}
