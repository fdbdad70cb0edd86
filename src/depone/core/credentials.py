"""Finds credentials in text, and takes them out of it."""

import base64
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from depone.core.base import reworded
from depone.core.credential_values import KNOWN_FORMAT, Strength, format_of, strength_of

T = TypeVar("T")

_REDACTED = "[redacted]"
# Replacing a shorter piece would take out ordinary words.
_SHORTEST_PIECE = 6
_SHORTEST_ASSEMBLED = 16
# Rules and readers go by these fields, so they are never redacted.
_KEPT_FIELDS = frozenset({"path", "old_path", "file", "subject", "id", "rule", "kind", "remedy"})

# How the known formats begin. Searching for these is much quicker than searching for the formats.
_PREFIXES = (
    r"gh[pousr]_|github_pat_|glpat-|AKIA|ASIA|xox[abprs]-|hooks\.slack|k_live_|AIza|sk-|hf_|npm_|pypi-|SG\.|LTAI|AKID"
)
_HAS_PREFIX = re.compile(_PREFIXES)
# A string literal that could begin a credential which is put together from pieces.
_FIRST_PIECE = re.compile(r"""["'`](g[hl]|github|A[KSI]|xox|[sr]k|hf|npm|pypi|SG|LTAI|[gAs]["'])""")
# Test runners shorten a long value to its two ends, with three dots between them.
_FRAGMENT = re.compile(r"[^\s'\".]{6,200}(?=\.\.\.)|(?<=\.\.\.)[^\s'\".]{6,200}")
_CUT_SHORT = re.compile(rf"\b(?:{_PREFIXES})\w{{2,}}\.\.\.\w*")

# A private key. Its lines may be quoted, escaped, or come after headers.
_PEM = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:[\s\"'+,]|\\[rn]|[\w-]{1,20}: .{1,60})"
    r"{0,200}+([A-Za-z0-9+/=]{32,}+(?:(?:[\s\"',]|\\[rn])++[A-Za-z0-9+/=]{16,}+)*)"
)
_PEM_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
_JWT = re.compile(r"(?<![\w-])eyJ[\w-]{10,2000}+\.eyJ[\w-]{10,4000}+\.[\w-]{20,1000}")
# The groups are the password and the host.
_URL = re.compile(r"://[^\s:/@'\"]{0,100}:([^\s/@'\"]{3,200})@([\w.-]+)")
_LOCAL_OR_EXAMPLE_HOST = re.compile(r"localhost|127\.0\.0\.1|(.*\.)?(example(\.\w+)?|test|invalid)|[\w-]+")
_BEARER = re.compile(r"\b(?:Bearer|Basic) ([\w.~+/=-]{20,500})")
_SECRET_NAME = re.compile(
    r"pass(?:word|wd|phrase)|(?<=_)p(?:ass|wd)\b|secret|token|(?:api|access|private|auth)[_-]?key|密码|密钥"
)
# What follows such a name in an assignment: the rest of the name, a type, the operator, and the value.
_ASSIGNED = re.compile(
    r"(?:[_-]?(?:access[_-]?)?(?:key|value|base))?[\"'\]]{0,2}(?:[ \t]*:[ \t]*&?\w{1,20}|[ \t]+string)?[ \t]*"
    r"(?::=|=>|=(?!=)|[:：])\s{0,40}\(?\s{0,40}(?:[bru]?([\"'`])(?P<quoted>[^\"'`\s]{6,500})\1"
    r"|(?P<bare>[^\s\"'`,;(){}\[\]]{6,500})(?=[ \t]*(?:$|#)))",
    re.I | re.M,
)

# A string literal or a name.
_PIECE = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[A-Za-z_]\w{0,60}+)"""
# Pieces with a plus, a comma or a dot between them, or literals that stand side by side.
_CHAIN = re.compile(
    rf"(?<![\w'\"]){_PIECE}(?:(?:[\s\\]{{0,40}}[+,.][\s\\]{{0,40}}|(?<=['\"])\s{{1,40}}(?=['\"])){_PIECE}){{1,40}}"
)
# The groups are the name and the value.
_CONSTANT = re.compile(r"""\b([A-Za-z_]\w{0,60})[ \t]*:?=[ \t]*["']([^"'\s]{1,200})["']""")
# A literal with {name} or ${name} in it.
_TEMPLATE = re.compile(r"""["'`]([\w-]{0,100}(?:\$?\{\w{1,60}\}[\w-]{0,100}){1,10})["'`]""")
# The end of a text that is about to assign to a secret's name, perhaps through a call of `join`.
_ASSIGNMENT_BEGUN = rf"(?:{_SECRET_NAME.pattern})(_key)?\W{{0,3}}[:=]+[\s(\[]*(\W*join[(\[]*)?$"
# A call that decodes a Base64 literal.
_ENCODED = re.compile(r"""(?:b64decode|atob|DecodeString|Buffer\.from)\(\s*b?["']([A-Za-z0-9+/=]{24,600})["']""")


@dataclass(frozen=True)
class Credential:
    """A credential in a text. `what` describes it, and `pieces` are the texts that must never be shown."""

    offset: int
    what: str
    strength: Strength
    pieces: tuple[str, ...]


def find(text: str, *, unquoted: bool = False) -> list[Credential]:
    """Return the credentials in a text, whether written out, assembled from pieces, or encoded.

    `unquoted` is for shell and configuration files, where a bare word is a value and not a variable.
    """
    found = list(_in_plain_sight(text, unquoted))
    if _FIRST_PIECE.search(text) or _SECRET_NAME.search(text.lower()):
        # A whole token that stands beside other strings is reported only once.
        whole_tokens = _pieces_of(credential for credential in found if credential.strength == "format")
        for credential in _assembled(text):
            if whole_tokens.isdisjoint(credential.pieces):
                found.append(credential)
    found.extend(_encoded(text))
    return found


def redact(text: str, known: Iterable[str] = ()) -> str:
    """Return a text without the credentials that are found in it, and without those in `known`."""
    pieces = set(known) | _pieces_of(find(text, unquoted=True))
    present = [piece for piece in pieces if len(piece) >= _SHORTEST_PIECE and piece in text]
    # The longest goes first, since it may hold a shorter one.
    for piece in sorted(present, key=lambda piece: (-len(piece), piece)):
        text = text.replace(piece, _REDACTED)
    if "..." in text:
        text = _without_fragments(text, pieces)
    return _CUT_SHORT.sub(_REDACTED, text)


def scrub(value: T, known: Collection[str] = ()) -> T:
    """Return a copy of a value in which every text is redacted, except paths and ids."""

    def redacted(text: str) -> str:
        if len(text) < _SHORTEST_PIECE:
            return text
        return redact(text, known)

    return reworded(value, redacted, _KEPT_FIELDS)


def _pieces_of(credentials: Iterable[Credential]) -> set[str]:
    pieces: set[str] = set()
    for credential in credentials:
        pieces.update(credential.pieces)
    return pieces


def _without_fragments(text: str, secrets: Iterable[str]) -> str:
    """Return a text without the ends that were left of secrets when a test runner shortened them."""
    all_secrets = "\n".join(secrets)

    def replacement(fragment: re.Match[str]) -> str:
        if fragment[0] in all_secrets:
            return _REDACTED
        return fragment[0]

    return _FRAGMENT.sub(replacement, text)


def _in_plain_sight(text: str, unquoted: bool) -> Iterator[Credential]:
    """Yield the credentials that are written out whole."""
    yield from _known_formats(text)
    yield from _private_keys(text)
    yield from _web_tokens(text)
    yield from _passwords_in_urls(text)
    yield from _authorization_headers(text)
    yield from _assigned_literals(text, unquoted)


def _known_formats(text: str) -> Iterator[Credential]:
    if not _HAS_PREFIX.search(text):
        return
    for match in KNOWN_FORMAT.finditer(text):
        what = format_of(match[0])
        if what:
            yield Credential(match.start(), what, "format", (match[0],))


def _private_keys(text: str) -> Iterator[Credential]:
    for match in _PEM.finditer(text):
        lines = _PEM_LINE.findall(match[1])
        yield Credential(match.start(), "a private key", "strong", tuple(lines))


def _web_tokens(text: str) -> Iterator[Credential]:
    if "eyJ" not in text:
        return
    for match in _JWT.finditer(text):
        yield Credential(match.start(), "a signed web token", "weak", (match[0],))


def _passwords_in_urls(text: str) -> Iterator[Credential]:
    """Yield the passwords in URLs, except weak ones for a host that is local or only an example."""
    for match in _URL.finditer(text):
        password, host = match.groups()
        strength = strength_of(password, shortest=8)
        if strength is None:
            continue
        if strength == "strong" or not _LOCAL_OR_EXAMPLE_HOST.fullmatch(host):
            yield Credential(match.start(), "a password in a URL", strength, (password,))


def _authorization_headers(text: str) -> Iterator[Credential]:
    if "Bearer " not in text and "Basic " not in text:
        return
    for match in _BEARER.finditer(text):
        if strength_of(match[1]) == "strong":
            yield Credential(match.start(), "an authorization header", "strong", (match[1],))


def _assigned_literals(text: str, unquoted: bool) -> Iterator[Credential]:
    """Yield the literals that are assigned to a name such as `password` or `api_key`."""
    for name in _SECRET_NAME.finditer(_lowered_in_place(text)):
        assignment = _ASSIGNED.match(text, name.end())
        if assignment is None:
            continue
        if assignment["bare"] and not unquoted:
            continue
        value = assignment["quoted"] or assignment["bare"]
        strength = strength_of(value)
        if strength:
            what = "a literal " + name[0].replace("_", " ")
            yield Credential(name.start(), what, strength, (value,))


def _lowered_in_place(text: str) -> str:
    """Return a text in lower case, with every character still at its offset."""
    if text.isascii():
        return text.lower()
    # The lower case of "İ" is two characters.
    return "".join(char.lower()[0] for char in text)


def _encoded(text: str) -> Iterator[Credential]:
    """Yield the Base64 literals that decode to a known format."""
    for match in _ENCODED.finditer(text):
        try:
            decoded = base64.b64decode(match[1]).decode("latin-1")
        except ValueError:
            continue
        what = format_of(decoded)
        if what:
            yield Credential(match.start(), f"{what}, encoded", "format", (match[1],))


def _assembled(text: str) -> Iterator[Credential]:
    """Yield the credentials that code puts together from literals and constants."""
    for match, pieces in _joined_expressions(text):
        joined = "".join(pieces)
        if len(joined) < _SHORTEST_ASSEMBLED:
            continue
        what = format_of(joined)
        if what and not any(format_of(piece) for piece in pieces):
            yield Credential(match.start(), f"{what}, assembled from pieces", "format", (joined, *pieces))
        elif _is_assigned_secret(text, match, joined):
            yield Credential(match.start(), "a credential assembled from pieces", "strong", (joined, *pieces))


def _joined_expressions(text: str) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Yield each expression that joins strings, and the values that it joins.

    Strings are joined by `+`, by adjacency, in a list or in a template. A name whose value is unknown gives a space,
    which no credential holds.
    """
    constants = dict(_CONSTANT.findall(text))
    for match in _CHAIN.finditer(_only_lines_that_may_join(text)):
        yield match, _values_in_chain(match[0], constants)
    if constants:
        for match in _TEMPLATE.finditer(text):
            yield match, _values_in_template(match[1], constants)


def _only_lines_that_may_join(text: str) -> str:
    """Return a text whose lines without a quote or a plus are blanked out, so that offsets stay as they were."""
    lines = []
    for line in text.split("\n"):
        if "'" in line or '"' in line or "+" in line:
            lines.append(line)
        else:
            lines.append(" " * len(line))
    return "\n".join(lines)


def _values_in_chain(chain: str, constants: dict[str, str]) -> list[str]:
    values = []
    for piece in re.findall(_PIECE, chain):
        if piece[0] in "'\"":
            values.append(piece[1:-1])
        else:
            values.append(constants.get(piece, " "))
    return values


def _values_in_template(template: str, constants: dict[str, str]) -> list[str]:
    values = re.split(r"\$?\{(\w+)\}", template)
    # The split leaves the literal text at the even places, and the names at the odd ones.
    for index in range(1, len(values), 2):
        values[index] = constants.get(values[index], " ")
    return values


def _is_assigned_secret(text: str, expression: re.Match[str], joined: str) -> bool:
    """Return whether an expression makes a random-looking value, and assigns it to a name such as `password`."""
    if " " in joined:
        return False
    start, end = expression.span()
    surroundings = text[max(0, start - 8) : end + 8]
    if "," in expression[0] and "join" not in surroundings:
        # The items of a list stay apart unless something joins them.
        return False
    before = text[max(0, start - 60) : start].lower()
    if not re.search(_ASSIGNMENT_BEGUN, before):
        return False
    return strength_of(joined) == "strong"
