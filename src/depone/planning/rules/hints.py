"""The files that a text names, and the files that go with them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from depone.languages.roles import role_of

# No path is this long, and the patterns below would be slow on such a word.
_OVERLONG_WORD = re.compile(r"\S{500,}")
_ADDRESS = re.compile(r"\b\w+://\S+|\S+@\S+\.\w+")
# The first group is a word in backticks, and the second a bare one.
_WORD = re.compile(r"`([^`\s]{1,200})`|(?<![\w./\\@-])([\w./\\-]{3,200})", re.A)
_LINE_NUMBER = re.compile(r"(:\d+)+$|#L\d+.*")
_FILE_NAME = re.compile(
    r".+\.(pyi?|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|[ch]|cpp|swift|sql|sh|md|rst|txt|ya?ml|json|toml|ini|cfg|xml|tf"
    r"|css|html|vue|svelte|proto|gradle|lock)"
)
_DOMAIN = re.compile(r"[\w-]+(\.[\w-]+)+")
_PRODUCT_NAME = re.compile(r"[A-Z]\w*\.js|(node|vue|next)\.js")
_TEST_AFFIX = re.compile(r"^test[_-]|[_-]?(tests?|spec)$")
_MOST_PATHS = 20


class _KnownPaths:
    """The files and folders of a repository."""

    def __init__(self, paths: Collection[str]) -> None:
        self._files = set(paths)
        self._folders: set[str] = set()
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[posixpath.basename(path)].append(path)
            folder = posixpath.dirname(path)
            while folder not in self._folders:
                self._folders.add(folder)
                folder = posixpath.dirname(folder)

    def meant_by(self, word: str) -> str | None:
        """Return the file or folder that a word means, or None. A folder's path ends in a slash."""
        if word in self._files:
            return word
        # Without a slash, a folder's name could be an ordinary word.
        folder = word.rstrip("/")
        if "/" in word and folder and folder in self._folders:
            return f"{folder}/"
        # So could a file's name without a dot.
        namesakes = self._by_name.get(word, [])
        if "." in word and len(namesakes) == 1:
            return namesakes[0]
        return None


def paths_in(text: str, known: Collection[str]) -> list[str]:
    """Return the first paths that a text names, whether or not they are among the repository's `known` ones.

    Addresses, domains, version numbers and names such as Node.js are no paths.
    """
    repository = _KnownPaths(known)
    text = _OVERLONG_WORD.sub(" ", text)
    text = _ADDRESS.sub(" ", text)
    found: list[str] = []
    for quoted, bare in _WORD.findall(text):
        word = _as_path(quoted or bare)
        path = repository.meant_by(word)
        if path is None and _looks_like_a_file(word, is_quoted=bool(quoted)):
            path = word
        if path is not None and path not in found:
            found.append(path)
        if len(found) == _MOST_PATHS:
            break
    return found


def _as_path(word: str) -> str:
    """Return a word as Git would spell the path, without a line number or the full stop of its sentence."""
    path = _LINE_NUMBER.sub("", word)
    return path.replace("\\", "/").removeprefix("./").rstrip(".")


def _looks_like_a_file(word: str, *, is_quoted: bool) -> bool:
    """Return whether a word that the repository does not have could be the path of a new file."""
    parts = word.split("/")
    if not _FILE_NAME.fullmatch(parts[-1]):
        return False
    # An empty part or `..` would make it absolute, or lead out of the repository.
    if not all(part.strip(".") for part in parts):
        return False
    if len(parts) > 1:
        return not _DOMAIN.fullmatch(parts[0])
    return is_quoted or not _PRODUCT_NAME.fullmatch(word)


def tests_beside(paths: Sequence[str], known: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield each known test file that is named after a source file among `paths`, and that source file."""
    sources = {_stem(path): path for path in paths if role_of(path) == "source"}
    if not sources:
        return
    for path in known:
        tested = _TEST_AFFIX.sub("", _stem(path))
        if tested and tested in sources and role_of(path) == "test":
            yield path, sources[tested]


def _stem(path: str) -> str:
    """Return a file's name up to its first dot, in lower case."""
    return posixpath.basename(path).partition(".")[0].lower()
