"""Which GitHub is meant, and which repository on it."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from depone.core.errors import DeponeError

_REPOSITORY_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}/(?!\.{1,2}$)[\w.-]{1,100}", re.A)
# 7, #7 or owner/name#7
_SHORT_REFERENCE = re.compile(r"(?:(?P<repo>[^/#]+/[^/#]+)?[#＃])?(?P<number>\d{1,9})")
# https://github.com/owner/name/pull/7/files
_WEB_ADDRESS = re.compile(
    r"(?:https?://)?(?:[^/@]*@)?(?P<host>[^/]+)/(?P<repo>[^/]+/[^/]+)"
    r"/(?P<kind>pull|issues)/(?P<number>\d{1,9})(?:[/?#].*)?",
    re.I,
)
# https://github.com/owner/name.git, git@github.com:owner/name or ssh://git@github.com:22/owner/name
_GIT_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^/@]*@)?(?P<host>[^/:]+)(?::\d+(?=/[^/]+/))?[:/](?P<repo>[^/]+/[^/]+?)(?:\.git)?/?"
)
_DEFAULT_PORTS = {"https": 443, "http": 80}


@dataclass(frozen=True)
class Host:
    """One GitHub, with the addresses of its two APIs. `name` is what people see in the address bar."""

    name: str
    api: str
    graphql: str

    @classmethod
    def of(cls, env: Mapping[str, str]) -> "Host":
        """Return the GitHub that the environment names. Raises DeponeError if a token is not safe to send there."""
        api = _rest_address(env)
        graphql = env.get("GITHUB_GRAPHQL_URL", "").strip() or f"{api.removesuffix('/v3')}/graphql"
        api_origin = origin(api)
        if not is_secure(api_origin):
            raise DeponeError(
                "GITHUB_API_URL or GH_HOST does not give a plain https address.",
                "Use the form https://HOST/api/v3, without a user name, query or fragment.",
            )
        if origin(graphql) != api_origin:
            raise DeponeError(
                "GITHUB_GRAPHQL_URL is on another host than the REST API, and a token goes to one host only.",
                "Point GITHUB_API_URL at the same host, or unset both.",
            )
        return cls(api_origin.host.removeprefix("api."), api, graphql)

    @property
    def is_githubs_own(self) -> bool:
        """Return whether GitHub runs this host, as opposed to an Enterprise Server."""
        return self.name == "github.com" or self.name.endswith(".ghe.com")

    @property
    def is_stand_in(self) -> bool:
        """Return whether this is a stand-in for github.com on loopback. One for a server has its API under a path."""
        return is_loopback(self.name) and not self.api.endswith("/api/v3")

    def serves(self, name: str) -> bool:
        """Return whether the host name in a link or a Git remote means this GitHub."""
        name = re.sub(r"^(www|ssh)\.|:\d+$", "", name.lower())
        if name == self.name:
            return True
        # An API on loopback is a stand-in or a tunnel, which has no public name of its own.
        return is_loopback(self.name) and name == "github.com"


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int | None


def origin(url: str) -> Origin:
    """Return an address's origin. One that is malformed, or holds a user name, has an empty host."""
    try:
        parts = urlsplit(url)
        port = parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return Origin("", "", None)
    if "@" in parts.netloc or not url.isprintable():
        return Origin(parts.scheme, "", port)
    return Origin(parts.scheme, parts.hostname or "", port)


def is_loopback(host: str) -> bool:
    if host == "localhost":
        return True
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_secure(address: Origin) -> bool:
    """Return whether a token may travel to an address: over HTTPS, or on loopback."""
    if not address.host:
        return False
    if address.scheme == "http":
        return is_loopback(address.host)
    return address.scheme == "https"


def _rest_address(env: Mapping[str, str]) -> str:
    """Return GITHUB_API_URL, or else the REST API of the host that GH_HOST names."""
    given = env.get("GITHUB_API_URL", "").strip().rstrip("/")
    if given:
        return given
    gh_host = env.get("GH_HOST", "").strip().lower()
    name = re.sub(r"^https?://|/+$", "", gh_host) or "github.com"
    if name == "github.com" or name.endswith(".ghe.com"):
        return f"https://api.{name}"
    # GitHub Enterprise Server has its API under a path, and not on a host of its own.
    return f"https://{name}/api/v3"


def repository(text: str, source: str) -> str:
    """Return `OWNER/NAME`. Raises DeponeError, which names the text's `source`, if it has another form."""
    name = text.strip().removesuffix(".git")
    if not _REPOSITORY_NAME.fullmatch(name):
        raise DeponeError(f"{source} does not name a repository.", "Write it as OWNER/NAME.")
    return name


def from_remote(url: str, host: Host) -> str | None:
    """Return `OWNER/NAME`, or None if the Git remote is not on this GitHub."""
    remote = _GIT_REMOTE.fullmatch(url)
    if not remote or not _REPOSITORY_NAME.fullmatch(remote["repo"]):
        return None
    # An SSH alias such as github.com-work counts as its host.
    host_name = re.sub(r"(?<=\.com)[-_]\w+$", "", remote["host"])
    if not host.serves(host_name):
        return None
    return remote["repo"]


def target(text: str, kind: str, host: Host) -> tuple[str | None, int]:
    """Return the repository, if given, and the number in `7`, `#7`, `owner/name#7` or a pasted address.

    `kind` is "pull" or "issues". Raises DeponeError for any other text, and for an address on another host.
    """
    text = text.strip()
    short = _SHORT_REFERENCE.fullmatch(text)
    if short and int(short["number"]) != 0:
        number = int(short["number"])
        if short["repo"] is None:
            return None, number
        return repository(short["repo"], "The part before '#'"), number

    link = _WEB_ADDRESS.fullmatch(text)
    if not link or link["kind"].lower() != kind or int(link["number"]) == 0:
        noun = "a pull request" if kind == "pull" else "an issue"
        raise DeponeError(
            f"That is not the number or address of {noun}.", f"Write 7, or https://HOST/OWNER/NAME/{kind}/7."
        )
    if not host.serves(link["host"]):
        raise DeponeError(
            f"That address is on {link['host']}, and Depone is set up for {host.name}.",
            "If it is your GitHub, name it in GH_HOST, unset GITHUB_API_URL, and give a token of that host.",
        )
    return repository(link["repo"], "The address"), int(link["number"])
