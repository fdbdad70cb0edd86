"""Which GitHub is meant, and which repository on it."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from depone.core.errors import DeponeError

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}/(?!\.{1,2}$)[\w.-]{1,100}", re.A)
_LINK = re.compile(r"(?:https?://)?(?:[^/@]*@)?([^/]+)/([^/]+/[^/]+)/(pull|issues)/(\d{1,9})(?:[/?#].*)?", re.I)
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([^/:]+)(?::\d+(?=/[^/]+/))?[:/]([^/]+/[^/]+?)(?:\.git)?/?")


@dataclass(frozen=True)
class Host:
    """`name` is what people see in the address bar."""

    name: str
    api: str
    graphql: str

    @classmethod
    def of(cls, env: Mapping[str, str]) -> "Host":
        name = re.sub(r"^https?://|/+$", "", env.get("GH_HOST", "").strip().lower()) or "github.com"
        apart = name == "github.com" or name.endswith(".ghe.com")
        api = env.get("GITHUB_API_URL", "").strip().rstrip("/")
        api = api or (f"https://api.{name}" if apart else f"https://{name}/api/v3")
        graphql = env.get("GITHUB_GRAPHQL_URL", "").strip() or f"{api.removesuffix('/v3')}/graphql"
        scheme, host, _ = origin(api)
        if not host or not (scheme == "https" or (scheme == "http" and is_loopback(host))):
            raise DeponeError(
                "GITHUB_API_URL or GH_HOST does not give a plain https address.",
                "Use the form https://HOST/api/v3, without a user name, query or fragment.",
            )
        if origin(graphql) != origin(api):
            raise DeponeError(
                "GITHUB_GRAPHQL_URL is on another host than the REST API, and a token goes to one host only.",
                "Point GITHUB_API_URL at the same host, or unset both.",
            )
        return cls(host.removeprefix("api."), api, graphql)

    def serves(self, name: str) -> bool:
        """An API on loopback is a stand-in or a tunnel, which has no public name of its own."""
        name = re.sub(r"^(www|ssh)\.|:\d+$", "", name.lower())
        return name == self.name or (is_loopback(self.name) and name == "github.com")


def origin(url: str) -> tuple[str, str, int | None]:
    """Scheme, host and port. An address that is malformed, or holds a user name, has no host."""
    try:
        parts = urlsplit(url)
        plain = "@" not in parts.netloc and url.isprintable()
        return parts.scheme, (parts.hostname or "") * plain, parts.port or {"https": 443, "http": 80}.get(parts.scheme)
    except ValueError:
        return "", "", None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def repository(text: str, source: str) -> str:
    name = text.strip().removesuffix(".git")
    if not _NAME.fullmatch(name):
        raise DeponeError(f"{source} does not name a repository.", "Write it as OWNER/NAME.")
    return name


def from_remote(url: str, host: Host) -> str | None:
    """`OWNER/NAME`, if the remote is on this GitHub. An SSH alias such as github.com-work counts as its host."""
    match = _REMOTE.fullmatch(url)
    if match and _NAME.fullmatch(match[2]) and host.serves(re.sub(r"(?<=\.com)[-_]\w+$", "", match[1])):
        return match[2]
    return None


def target(text: str, kind: str, host: Host) -> tuple[str | None, int]:
    """The repository, if given, and the number in `7`, `#7`, `owner/name#7` or a pasted address."""
    text = text.strip()
    noun = "a pull request" if kind == "pull" else "an issue"
    if (short := re.fullmatch(r"(?:([^/#]+/[^/#]+)?[#＃])?(\d{1,9})", text)) and int(short[2]):
        return short[1] and repository(short[1], "The part before '#'"), int(short[2])
    link = _LINK.fullmatch(text)
    if not link or link[3].lower() != kind or not int(link[4]):
        raise DeponeError(
            f"That is not the number or address of {noun}.", f"Write 7, or https://HOST/OWNER/NAME/{kind}/7."
        )
    if not host.serves(link[1]):
        raise DeponeError(
            f"That address is on {link[1]}, and Depone is set up for {host.name}.",
            "If it is your GitHub, name it in GH_HOST, unset GITHUB_API_URL, and give a token of that host.",
        )
    return repository(link[2], "The address"), int(link[4])
