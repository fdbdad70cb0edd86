"""Finds credentials in text, and takes them out of it."""

import base64
import contextlib
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeVar

from depone.core.base import reworded

T = TypeVar("T")
Strength = Literal["format", "strong", "weak"]

_NAMES = frozenset({"path", "old_path", "file", "subject", "id", "rule", "kind", "remedy"})

_FORMATS = {
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,255}|github_pat_\w{50,255}",
    "a GitLab token": r"glpat-[\w-]{20,100}",
    "an AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "a Slack token": r"xox[abprs]-\d{6,}-[\w-]{10,200}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,100}",
    "a Stripe key": r"[sr]k_live_[A-Za-z0-9]{20,200}",
    "a Google API key": r"AIza[\w-]{35}",
    "a model provider's key": r"sk-(?:ant|proj|svcacct)-[\w-]{30,250}|sk-[A-Za-z0-9]{32,100}|hf_[A-Za-z0-9]{34}",
    "a package registry token": r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,400}",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "an Alibaba or Tencent Cloud key": r"LTAI[A-Za-z0-9]{16,20}(?![A-Za-z0-9])|AKID[A-Za-z0-9]{32}",
}
_FORMAT = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(f'({pattern})' for pattern in _FORMATS.values())})")
_PREFIXES = (
    r"gh[pousr]_|github_pat_|glpat-|AKIA|ASIA|xox[abprs]-|hooks\.slack|k_live_|AIza|sk-|hf_|npm_|pypi-|SG\.|LTAI|AKID"
)
_HAS_PREFIX = re.compile(_PREFIXES)
_FIRST_PIECE = re.compile(r"""["'`](g[hl]|github|A[KSI]|xox|[sr]k|hf|npm|pypi|SG|LTAI|[gAs]["'])""")
_FRAGMENT = re.compile(r"[^\s'\".]{6,200}(?=\.\.\.)|(?<=\.\.\.)[^\s'\".]{6,200}")
_CUT_SHORT = re.compile(rf"\b(?:{_PREFIXES})\w{{2,}}\.\.\.\w*")
_PEM = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:[\s\"'+,]|\\[rn]|[\w-]{1,20}: .{1,60})"
    r"{0,200}+([A-Za-z0-9+/=]{32,}+(?:(?:[\s\"',]|\\[rn])++[A-Za-z0-9+/=]{16,}+)*)"
)
_JWT = re.compile(r"(?<![\w-])eyJ[\w-]{10,2000}+\.eyJ[\w-]{10,4000}+\.[\w-]{20,1000}")
_URL = re.compile(r"://[^\s:/@'\"]{0,100}:([^\s/@'\"]{3,200})@([\w.-]+)")
_BEARER = re.compile(r"\b(?:Bearer|Basic) ([\w.~+/=-]{20,500})")
_NAME = re.compile(
    r"pass(?:word|wd|phrase)|(?<=_)p(?:ass|wd)\b|secret|token|(?:api|access|private|auth)[_-]?key|密码|密钥"
)
_ASSIGNED = re.compile(
    r"(?:[_-]?(?:access[_-]?)?(?:key|value|base))?[\"'\]]{0,2}(?:[ \t]*:[ \t]*&?\w{1,20}|[ \t]+string)?[ \t]*"
    r"(?::=|=>|=(?!=)|[:：])\s{0,40}\(?\s{0,40}(?:[bru]?([\"'`])(?P<quoted>[^\"'`\s]{6,500})\1"
    r"|(?P<bare>[^\s\"'`,;(){}\[\]]{6,500})(?=[ \t]*(?:$|#)))",
    re.I | re.M,
)
_PIECE = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[A-Za-z_]\w{0,60}+)"""
_CHAIN = re.compile(
    rf"(?<![\w'\"]){_PIECE}(?:(?:[\s\\]{{0,40}}[+,.][\s\\]{{0,40}}|(?<=['\"])\s{{1,40}}(?=['\"])){_PIECE}){{1,40}}"
)
_CONSTANT = re.compile(r"""\b([A-Za-z_]\w{0,60})[ \t]*:?=[ \t]*["']([^"'\s]{1,200})["']""")
_TEMPLATE = re.compile(r"""["'`]([\w-]{0,100}(?:\$?\{\w{1,60}\}[\w-]{0,100}){1,10})["'`]""")
_ENCODED = re.compile(r"""(?:b64decode|atob|DecodeString|Buffer\.from)\(\s*b?["']([A-Za-z0-9+/=]{24,600})["']""")
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|placeholder|change[_-]?(me|this|it)|your|redacted|insert|replace|x{5}|0{8}|\*{3}|\.{3}"
    r"|[<>{}]|^[$%]|^(my|the|test)?[_-]?(pass(word|wd)?|secret|token)\d*$",
    re.I,
)


@dataclass(frozen=True)
class Credential:
    """`pieces` are the texts that must never be shown."""

    offset: int
    what: str
    strength: Strength
    pieces: tuple[str, ...]


def find(text: str, *, unquoted: bool = False) -> list[Credential]:
    """`unquoted` is for shell and configuration files, where a bare word is a value and not a variable."""
    found = list(_in_plain_sight(text, unquoted))
    if _FIRST_PIECE.search(text) or _NAME.search(text.lower()):
        known = {piece for credential in found if credential.strength == "format" for piece in credential.pieces}
        found += [credential for credential in _assembled(text) if known.isdisjoint(credential.pieces)]
    for match in _ENCODED.finditer(text):
        with contextlib.suppress(ValueError):
            if what := _format_of(base64.b64decode(match[1]).decode("latin-1")):
                found.append(Credential(match.start(), f"{what}, encoded", "format", (match[1],)))
    return found


def redact(text: str, known: Iterable[str] = ()) -> str:
    pieces = {*known, *(piece for credential in find(text, unquoted=True) for piece in credential.pieces)}
    for piece in sorted((piece for piece in pieces if len(piece) >= 6 and piece in text), key=lambda p: (-len(p), p)):
        text = text.replace(piece, "[redacted]")
    if "..." in text:  # Runners shorten long values, leaving both ends.
        whole = "\n".join(pieces)
        text = _FRAGMENT.sub(lambda match: "[redacted]" if match[0] in whole else match[0], text)
    return _CUT_SHORT.sub("[redacted]", text)


def scrub(value: T, known: Collection[str] = ()) -> T:
    """A copy of a value in which every text is redacted, except paths and ids, which rules and readers go by."""
    return reworded(value, lambda text: redact(text, known) if len(text) >= 6 else text, _NAMES)


def _in_plain_sight(text: str, unquoted: bool) -> Iterator[Credential]:
    if _HAS_PREFIX.search(text):
        for match in _FORMAT.finditer(text):
            if what := _format_of(match[0]):
                yield Credential(match.start(), what, "format", (match[0],))
    for match in _PEM.finditer(text):
        yield Credential(match.start(), "a private key", "strong", tuple(re.findall(r"[A-Za-z0-9+/=]{16,}", match[1])))
    for match in _JWT.finditer(text) if "eyJ" in text else ():
        yield Credential(match.start(), "a signed web token", "weak", (match[0],))
    for match in _URL.finditer(text):
        local = re.fullmatch(r"localhost|127\.0\.0\.1|(.*\.)?(example(\.\w+)?|test|invalid)|[\w-]+", match[2])
        if strength := _strength(match[1], shortest=8):
            if strength == "strong" or not local:
                yield Credential(match.start(), "a password in a URL", strength, (match[1],))
    for match in _BEARER.finditer(text) if "Bearer " in text or "Basic " in text else ():
        if _strength(match[1]) == "strong":
            yield Credential(match.start(), "an authorization header", "strong", (match[1],))
    lowered = text.lower() if text.isascii() else "".join(char.lower()[0] for char in text)
    for name in _NAME.finditer(lowered):
        if assigned := _ASSIGNED.match(text, name.end()):
            value = assigned["quoted"] or (assigned["bare"] if unquoted else None)
            if value and (strength := _strength(value)):
                yield Credential(name.start(), f"a literal {name[0].replace('_', ' ')}", strength, (value,))


def _assembled(text: str) -> Iterator[Credential]:
    """Literals joined by `+`, by adjacency, in a list or in a template, also through constants."""
    constants = dict(_CONSTANT.findall(text))
    lines = "\n".join(
        line if "'" in line or '"' in line or "+" in line else " " * len(line) for line in text.split("\n")
    )
    candidates = [
        (
            match,
            [piece[1:-1] if piece[0] in "'\"" else constants.get(piece, " ") for piece in re.findall(_PIECE, match[0])],
        )
        for match in _CHAIN.finditer(lines)
    ]
    for match in _TEMPLATE.finditer(text) if constants else ():
        parts = re.split(r"\$?\{(\w+)\}", match[1])
        candidates.append(
            (match, [constants.get(part, " ") if index % 2 else part for index, part in enumerate(parts)])
        )
    for match, pieces in candidates:
        joined = "".join(pieces)
        if len(joined) < 16:
            continue
        if (what := _format_of(joined)) and not any(map(_format_of, pieces)):
            yield Credential(match.start(), f"{what}, assembled from pieces", "format", (joined, *pieces))
        elif " " not in joined and ("," not in match[0] or "join" in text[max(0, match.start() - 8) : match.end() + 8]):
            head = text[max(0, match.start() - 60) : match.start()].lower()
            named = re.search(rf"(?:{_NAME.pattern})(_key)?\W{{0,3}}[:=]+[\s(\[]*(\W*join[(\[]*)?$", head)
            if named and _strength(joined) == "strong":
                yield Credential(match.start(), "a credential assembled from pieces", "strong", (joined, *pieces))


def _format_of(text: str) -> str | None:
    match = _FORMAT.search(text)
    if match is None or re.search(r"example|x{8}|0{12}", match[0], re.I) or len(set(match[0])) < 10:
        return None
    return list(_FORMATS)[(match.lastindex or 1) - 1]


def _strength(value: str, shortest: int = 12) -> Strength | None:
    """Random text switches between digits, capitals and small letters far more often than words do."""
    if _PLACEHOLDER.search(value) or not value.isascii() or re.match(r"\w+://|[./~]|.*\\[wdsb]", value):
        return None
    kinds = "".join("9" if c.isdigit() else "A" if c.isupper() else "a" if c.islower() else "-" for c in value)
    if len(value) < 8 or "9" not in kinds or not value.strip("0123456789.-_"):
        return (
            "strong"
            if len(value) >= 24 and kinds.count("aA") + kinds.count("AA") > len(value) * 0.3 and "aA" in kinds
            else None
        )
    switches = sum(one != other and one + other != "Aa" for one, other in pairwise(kinds))
    entropy = -sum(n / len(value) * math.log2(n / len(value)) for n in Counter(value).values())
    if len(value) >= shortest and entropy >= 2.9 and switches >= max(4, len(value) * 0.25):
        return None if re.fullmatch(r"([a-z]+\d*[-_.]){2,}[a-z]*\d*|([A-Z]+\d*_){2,}[A-Z]*\d*", value) else "strong"
    return None if re.fullmatch(r"[A-Za-z]+\d?([-_.:/][A-Za-z]*\d{0,3})*", value) else "weak"
