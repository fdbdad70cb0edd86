"""The files that a text names, and the files that go with them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from depone.languages.roles import role_of

_ADDRESS = re.compile(r"\b\w+://\S+|\S+@\S+\.\w+")
_WORD = re.compile(r"`([^`\s]{1,200})`|(?<![\w./\\@-])([\w./\\-]{3,200})", re.A)
_SUFFIX = re.compile(
    r".+\.(pyi?|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|[ch]|cpp|swift|sql|sh|md|rst|txt|ya?ml|json|toml|ini|cfg|xml|tf"
    r"|css|html|vue|svelte|proto|gradle|lock)"
)
_MOST = 20


def paths_in(text: str, known: Collection[str]) -> list[str]:
    """Addresses, domains, version numbers and names such as Node.js are no paths."""
    present, by_name = set(known), defaultdict(list)
    for path in known:
        by_name[posixpath.basename(path)].append(path)
    folders = {posixpath.dirname(path) for path in known}
    found: dict[str, None] = {}
    for quoted, bare in _WORD.findall(_ADDRESS.sub(" ", re.sub(r"\S{500,}", " ", text))):
        word = re.sub(r"(:\d+)+$|#L\d+.*", "", quoted or bare).replace("\\", "/").removeprefix("./").rstrip(".")
        parts = word.split("/")
        if word in present or (len(parts) > 1 and word.strip("/") and word.rstrip("/") in folders):
            found[word if word in present else word.rstrip("/") + "/"] = None
        elif "." in word and len(by_name.get(word, ())) == 1:
            found[by_name[word][0]] = None
        elif _SUFFIX.fullmatch(parts[-1]) and all(part.strip(".") for part in parts):
            hosted = len(parts) > 1 and re.fullmatch(r"[\w-]+(\.[\w-]+)+", parts[0])
            if not hosted and (quoted or len(parts) > 1 or not re.fullmatch(r"[A-Z]\w*\.js|(node|vue|next)\.js", word)):
                found[word] = None
        if len(found) == _MOST:
            break
    return list(found)


def tests_beside(paths: Sequence[str], known: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each test file that is named after one of `paths`, with that path."""
    stems = {posixpath.basename(path).partition(".")[0].lower(): path for path in paths if role_of(path) == "source"}
    for path in known if stems else ():
        stem = re.sub(r"^test[_-]|[_-]?(tests?|spec)$", "", posixpath.basename(path).partition(".")[0].lower())
        if stem and stem in stems and role_of(path) == "test":
            yield path, stems[stem]
