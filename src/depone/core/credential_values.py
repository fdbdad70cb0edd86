"""Judges whether one value looks like a credential: by a provider's format, or by how random it is."""

import math
import re
from collections import Counter
from itertools import pairwise
from typing import Literal

# `format`: it has a provider's format. `strong`: it looks random. `weak`: it could be a password that a person chose.
Strength = Literal["format", "strong", "weak"]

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
# One group for each format, in the table's order.
_FORMAT_GROUPS = "|".join(f"({pattern})" for pattern in _FORMATS.values())
KNOWN_FORMAT = re.compile(rf"(?<![A-Za-z0-9])(?:{_FORMAT_GROUPS})")
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|placeholder|change[_-]?(me|this|it)|your|redacted|insert|replace|x{5}|0{8}|\*{3}|\.{3}"
    r"|[<>{}]|^[$%]|^(my|the|test)?[_-]?(pass(word|wd)?|secret|token)\d*$",
    re.I,
)
_EXAMPLE_TOKEN = r"example|x{8}|0{12}"
_URL_PATH_OR_REGEX = r"\w+://|[./~]|.*\\[wdsb]"
# Such as "oauth2-client-v1" or "S3_BUCKET_2".
_IDENTIFIER = r"([a-z]+\d*[-_.]){2,}[a-z]*\d*|([A-Z]+\d*_){2,}[A-Z]*\d*"
# Such as "Python3.11" or "release/v2".
_WORDS_AND_VERSIONS = r"[A-Za-z]+\d?([-_.:/][A-Za-z]*\d{0,3})*"
_LEAST_BITS_PER_CHARACTER = 2.9


def format_of(text: str) -> str | None:
    """Return the name of the first known format in a text, or None if there is none or it is only an example."""
    match = KNOWN_FORMAT.search(text)
    if match is None:
        return None
    token = match[0]
    if re.search(_EXAMPLE_TOKEN, token, re.I):
        return None
    if len(set(token)) < 10:
        # A real token is random, so it has many different characters.
        return None
    group = match.lastindex or 1
    return list(_FORMATS)[group - 1]


def strength_of(value: str, shortest: int = 12) -> Strength | None:
    """Return how much a value looks like a secret, or None if it does not. A strong one has `shortest` characters."""
    if _PLACEHOLDER.search(value) or not value.isascii() or re.match(_URL_PATH_OR_REGEX, value):
        return None
    kinds = "".join(_kind_of(char) for char in value)
    is_number = not value.strip("0123456789.-_")
    if len(value) < 8 or "9" not in kinds or is_number:
        if _is_random_letters(kinds):
            return "strong"
        return None
    if len(value) >= shortest and _is_random(value, kinds):
        if re.fullmatch(_IDENTIFIER, value):
            return None
        return "strong"
    if re.fullmatch(_WORDS_AND_VERSIONS, value):
        return None
    return "weak"


def _kind_of(char: str) -> str:
    """Return "9" for a digit, "A" for a capital, "a" for a small letter, and "-" for anything else."""
    if char.isdigit():
        return "9"
    if char.isupper():
        return "A"
    if char.islower():
        return "a"
    return "-"


def _is_random_letters(kinds: str) -> bool:
    """Return whether a value without digits is long, and has more capitals within it than camelCase has."""
    if len(kinds) < 24 or "aA" not in kinds:
        return False
    inner_capitals = kinds.count("aA") + kinds.count("AA")
    return inner_capitals > len(kinds) * 0.3


def _is_random(value: str, kinds: str) -> bool:
    """Return whether a value is varied, and switches between kinds of character far more often than words do."""
    if _entropy(value) < _LEAST_BITS_PER_CHARACTER:
        return False
    switches = 0
    for kind, next_kind in pairwise(kinds):
        begins_a_word = kind == "A" and next_kind == "a"
        if kind != next_kind and not begins_a_word:
            switches += 1
    return switches >= max(4, len(value) * 0.25)


def _entropy(value: str) -> float:
    """Return Shannon's entropy of a value, in bits for each character."""
    shares = [times / len(value) for times in Counter(value).values()]
    return -sum(share * math.log2(share) for share in shares)
