"""What the tests of one run depended on. Only the store of reusable results holds these, and it may be lost."""

from binascii import crc32

from depone.core.base import Value
from depone.core.runs import Key, Outcome

# Among `Usage.writes`, a change that any test may feel.
EVERYTHING = "*"
SHARED: Key = ("", "")


def number_of(text: str) -> int:
    """Return the number that stands for a function or a word. Two that share a number only make more tests run."""
    return crc32(text.encode("utf-8", "backslashreplace"))


def number_of_function(path: str, name: str) -> int:
    return number_of(f"{path}:{name}")


class Usage(Value):
    """What one test used. With no `name` it counts for every test of a file, and with no `file` either, for all."""

    file: str
    name: str
    # The numbers of the functions that it entered.
    functions: tuple[int, ...] = ()
    # The files and folders of the tree.
    read: tuple[str, ...] = ()
    listed: tuple[str, ...] = ()
    # The numbers of names that it used, beyond the words of its functions.
    words: tuple[int, ...] = ()
    # The names of what it left changed for later tests.
    writes: tuple[str, ...] = ()
    # The files that it read and Git does not know of, each with a text that changes when the file does.
    stamps: dict[str, str] = {}
    # Why it cannot be known what else it depends on.
    untraceable: str = ""
    outcome: Outcome | None = None
    # The tree on which the test last really ran.
    ran_on: str = ""

    @property
    def key(self) -> Key:
        return self.file, self.name


class Trace(Value):
    """All the tests of one suite on one tree.

    `loaded` are the files whose functions had marks, and `imported` the names of test files that a module imports.
    `words` has the numbers of the words in each function. A trace that `is_by_file` knows nothing finer than a file,
    or for Go a package: each module stands for one function, and the tests of a file run together or not at all.
    """

    loaded: tuple[str, ...] = ()
    imported: tuple[str, ...] = ()
    words: dict[int, tuple[int, ...]] = {}
    usages: tuple[Usage, ...] = ()
    is_by_file: bool = False


class CallTrace(Trace):
    """What one call of a runner reports, with the tests that it left out."""

    left_out: tuple[Key, ...] = ()
