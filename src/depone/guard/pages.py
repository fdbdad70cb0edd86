"""Tells the reading of a public page from a request that could carry something out, going by its address."""

import re

from depone.guard.effects import UNSEEN, host_of

_PRIVATE_ENDS = (".internal", ".local", ".lan", ".corp", ".home", ".intranet", ".arpa")
_DOCUMENTATION_WORDS = {"doc", "docs", "documentation", "developer", "developers", "learn", "man", "manual", "wiki"}
# Each stands for its subdomains too.
_DOCUMENTATION_SITES = (
    "readthedocs.io readthedocs.org github.io python.org pypi.org npmjs.com registry.npmjs.org nodejs.org go.dev "
    "golang.org rust-lang.org crates.io rubygems.org rubydoc.info ruby-lang.org php.net javadoc.io apache.org "
    "kotlinlang.org cppreference.com typescriptlang.org react.dev vuejs.org vite.dev vitest.dev jestjs.io eslint.org "
    "git-scm.com gnu.org kernel.org man7.org w3.org whatwg.org ietf.org rfc-editor.org json-schema.org devdocs.io "
    "stackoverflow.com stackexchange.com wikipedia.org"
)
_LONGEST_QUERY = 100
_LONGEST_PATH = 300
# So many letters and digits in a row are a key or encoded data, and no word.
_ENCODED = r"(?=[A-Za-z]*[0-9])[A-Za-z0-9]{32}"


def is_public_page(address: str) -> bool:
    """Return whether an address plainly names a page of a public site, and has no room for more than that."""
    if not _is_plain(address):
        return False
    return "?" not in address or is_documentation(address)


def is_documentation(address: str) -> bool:
    """Return whether an address plainly names a page of public documentation."""
    if not _is_plain(address):
        return False
    host = host_of(address)
    if any(host == site or host.endswith(f".{site}") for site in _DOCUMENTATION_SITES.split()):
        return True
    _, path, _ = _parts(address)
    words = [host.partition(".")[0], *path.lower().split("/")[:3]]
    return not _DOCUMENTATION_WORDS.isdisjoint(words)


def _is_plain(address: str) -> bool:
    """Return whether an address is on the public web, with no login, port, hidden part or encoded data."""
    scheme, has_scheme, _ = address.lower().partition("://")
    if UNSEEN in address or (has_scheme and scheme not in ("http", "https")):
        return False
    authority, path, query = _parts(address)
    if len(path) > _LONGEST_PATH or len(query) > _LONGEST_QUERY:
        return False
    is_named = re.fullmatch(r"([a-z0-9-]+\.)+[a-z]{2,}", authority.lower()) is not None
    if not is_named or authority.lower().endswith(_PRIVATE_ENDS):
        return False
    return re.search(_ENCODED, f"{authority}/{path}?{query}") is None


def _parts(address: str) -> tuple[str, str, str]:
    """Return the authority, the path and the query of an address. Its fragment is never sent."""
    without_scheme = address.partition("://")[2] or address
    before_query, _, query = without_scheme.partition("#")[0].partition("?")
    authority, _, path = before_query.partition("/")
    return authority, path, query
