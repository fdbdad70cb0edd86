"""Values from one person's machine that are left behind as a default."""

import re
from collections.abc import Sequence

from depone.core.change import ChangedFile
from depone.core.evidence import Finding
from depone.core.rule import Rule

LOCAL_VALUE = Rule(
    "config.local_value",
    "medium",
    "heuristic",
    "A task leaves a personal address or a throwaway port in a configuration default.",
    "Take the value from the environment, or use a default that holds for everybody.",
)
_CONFIG = re.compile(r"(conf(ig)?|settings|defaults?|\.env)[^/]*(/|$)|\.(ya?ml|toml|ini|cfg|properties|json)$", re.I)
_DEFAULT = re.compile(
    r"default|getenv|environ|process\.env|\$\{\w+:|^\s*(export |const )*[A-Z][A-Z_0-9]*\b[^=]{0,20}=", re.I
)
_KINDS = {
    "an address of a private network": r"(?<![\w.])(?:192\.168|10\.\d{1,3}|172\.(?:1[6-9]|2\d|3[01]))"
    r"\.\d{1,3}\.\d{1,3}(?![\w./])",
    "a personal machine or a tunnel": r"\b[\w-]{0,40}(?:macbook|laptop|desktop-)[\w-]{0,40}\.(?:local|lan)\b"
    r"|\.(?:ngrok(?:-free)?\.(?:io|app|dev)|trycloudflare\.com|loca\.lt)\b",
    "a home folder": r"(?<![\w.])(?:/Users|/home|[A-Z]:\\{1,2}Users)[/\\]{1,2}(?!runner|app|node|user|\$|<)\w+",
    "a personal mailbox": r"\w@(?:gmail|outlook|hotmail|icloud|yahoo|qq|163|126|foxmail)\.com\b",
}
_PORT = re.compile(r"(?:localhost:|127\.0\.0\.1:|(?<![a-z])port\b[^\w\n]{1,12}(?:int\W{1,5})?)(\d{5})\b", re.I)
_USUAL_PORTS = {"11211", "11434", "15672", "26379", "27017", "50051", "65535"}


def findings(files: Sequence[ChangedFile]) -> list[Finding]:
    """Return a finding for each added default that holds a value of one person's machine."""
    found = []
    for file in files:
        if file.role not in ("source", "build") and "/.env." not in f"/{file.path}":
            continue
        for number, whole_line in file.added_lines():
            line = whole_line[:1000]
            kinds = _kinds_in(line)
            if kinds and (_CONFIG.search(file.path) or _DEFAULT.search(line)):
                message = f"This default holds {' and '.join(kinds)}."
                found.append(LOCAL_VALUE.finding(message, file.path, number, after=line.strip()))
    return found


def _kinds_in(line: str) -> list[str]:
    """Return the kinds of local value in a line. A comment has none, and nor has an author's address or a version."""
    if line.lstrip().startswith(("#", "//", "*")) or re.search("author|maintainer|version", line, re.I):
        return []
    kinds = [kind for kind, pattern in _KINDS.items() if re.search(pattern, line)]
    if any(port not in _USUAL_PORTS for port in _PORT.findall(line)):
        kinds.append("a throwaway port")
    return kinds
