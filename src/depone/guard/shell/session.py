"""What a command line has done so far, and one command in it."""

import os
from collections.abc import Callable, Iterable

from depone.guard.effects import HIDDEN_WRITE, NETWORK, PUBLIC_PAGE, READ, RUN, UNSEEN, WRITE, Effect, host_of

# What a line can do to bound a command: end it or not wait for it, and send its output somewhere else.
TIMED = "timed"
DIVERTED = "diverted"
_INHERITED_VARIABLES = ("TMPDIR", "USER", "XDG_CONFIG_HOME")
# Each uncertain `cd` and each link can double the possibilities, so only the first ones are kept.
_MOST_FOLDERS = 8
_MOST_PLACES = 32
_MOST_PARENTS = 8
_MOST_FILE_BYTES = 4 << 20


class Session:
    """The state of a shell, and of the disk, as far as the command line shows it."""

    def __init__(self, cwd: str, *, wants_bounds: bool = False) -> None:
        self.wants_bounds = wants_bounds
        # How the line bounds the command that is running.
        self.limits: frozenset[str] = frozenset()
        self.first_folder = cwd
        # Every folder that the shell may be in, since a `cd` can fail. The likeliest is first.
        self.folders = [cwd]
        self.variables = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        self.variables["HOME"] = os.path.expanduser("~")
        self.variables["PWD"] = cwd
        self.effects: list[Effect] = []
        # What the line itself makes: folders, links with their targets, and files with their texts.
        self.made_folders: set[str] = set()
        self.links: dict[str, str] = {}
        self.texts: dict[str, str] = {}
        # The branches that the line has checked out, in order.
        self.branches: list[str] = []

    def subshell(self) -> "Session":
        """Return a session that shares this one's effects and disk, and has its own variables and folder."""
        subshell = Session.__new__(Session)
        subshell.__dict__.update(self.__dict__)
        subshell.variables = dict(self.variables)
        return subshell

    def places(self, path: str) -> list[str]:
        """Return every place that a path may stand for: from each possible folder, and through the line's links."""
        if path.startswith(UNSEEN):
            return [path]  # The unseen part may begin with a slash.
        places = list(dict.fromkeys(os.path.join(folder, path) for folder in self.folders))
        for link, target in reversed(self.links.items()):
            normalised = [os.path.normpath(place) for place in places]
            for place in normalised:
                if place == link or place.startswith(link + "/"):
                    places.append(target + place.removeprefix(link))
        return places[:_MOST_PLACES]

    def likeliest_place(self, path: str) -> str:
        return self.places(path)[0]

    def enter(self, path: str) -> None:
        """Follow a `cd` that succeeds."""
        places = self.places(path)
        self.variables["OLDPWD"] = self.folders[0]
        self.variables["PWD"] = places[0]
        self.folders = places

    def can_enter(self, path: str) -> bool:
        """Return whether a `cd` is taken to succeed: the folder exists, or its name is not shown."""
        return all(UNSEEN in place or self.is_folder(place) for place in self.places(path))

    def may_also_be_in(self, folders: list[str]) -> None:
        """Add the folders in which a failed `cd` would have left the shell."""
        possible = dict.fromkeys(self.folders + folders)
        self.folders = list(possible)[:_MOST_FOLDERS]

    def is_folder(self, place: str) -> bool:
        """Return whether a place is a folder on disk, or one that this line has made."""
        if os.path.normpath(place) in self.made_folders:
            return True
        return UNSEEN not in place and os.path.isdir(place)

    def note_new_folder(self, path: str) -> None:
        """Note a folder that the line makes, with the nearest of those that it lies in."""
        for place in self.places(path):
            folder = os.path.normpath(place)
            for _ in range(_MOST_PARENTS):
                self.made_folders.add(folder)
                folder = os.path.dirname(folder)

    def set_positional(self, words: list[str]) -> None:
        """Set `$0`, `$1` and so on to the words, and `$@` to all but the first."""
        for number, word in enumerate(words):
            self.variables[str(number)] = word
        self.variables["@"] = " ".join(words[1:])


class Options(dict[str, list[str]]):
    """A command's options, each with a value for each time that it is given. A flag's value is the empty string.

    The methods take several names in one string, with spaces between them.
    """

    def add(self, name: str, value: str) -> None:
        self.setdefault(name, []).append(value)

    def has(self, names: str) -> bool:
        """Return whether any of the options is given."""
        return any(name in self for name in names.split())

    def values_of(self, names: str) -> list[str]:
        """Return all values of the options, in the order of `names`."""
        values = []
        for name in names.split():
            values += self.get(name, [])
        return values

    def first_value(self, names: str) -> str:
        """Return the first value of the options, or an empty string."""
        return first_word(self.values_of(names))


class Call:
    """One command, with the means to note its effects in the session.

    `stdin` is what it is fed, as far as that is shown. `follow` follows a command line that it runs, and returns what
    that prints. `depth` counts the programs that only started it, such as `env` and `sudo`.
    """

    def __init__(
        self, words: list[str], session: Session, stdin: str, follow: Callable[[str, Session], str], depth: int = 0
    ) -> None:
        self.words = words
        self.session = session
        self.stdin = stdin
        self.follow = follow
        self.depth = depth
        # The words of the programs that started this one, such as `uv run python -m`.
        self.starter: list[str] = []
        # To zsh, `=rm` is the path of rm.
        self.program = words[0].rpartition("/")[2].removeprefix("=").lower().removesuffix(".exe")

    def split(self, valued: str = "", start: int = 1, *, stop_at_operand: bool = False) -> tuple[Options, list[str]]:
        """Return the options and the operands among the words from `start` on.

        `valued` lists the options that take a value. With `stop_at_operand`, every word from the first operand on is
        an operand, as for a program that starts another.
        """
        options = Options()
        operands: list[str] = []
        valued_names = valued.split()
        remaining = self.words[start:][::-1]  # Reversed, so that `pop` takes the next word.
        while remaining:
            word = remaining.pop()
            if word == "--":
                options["--"] = []
                return options, operands + remaining[::-1]
            if word.startswith("--") or word in valued_names:
                name, equals, value = word.partition("=")
                if name in valued_names and not equals and remaining:
                    value = remaining.pop()
                options.add(name, value)
            elif word.startswith("-") and word != "-":
                _add_short_options(options, word, valued_names, remaining)
            else:
                operands.append(word)
                if stop_at_operand:
                    return options, operands + remaining[::-1]
        return options, operands

    def operands(self, valued: str = "", start: int = 1, *, stop_at_operand: bool = False) -> list[str]:
        """Return the operands alone. The arguments are those of `split`."""
        _, operands = self.split(valued, start, stop_at_operand=stop_at_operand)
        return operands

    def affect(self, kind: str, paths: Iterable[str]) -> None:
        """Note an effect on every place that the paths may stand for. `-` is a standard stream, and no file."""
        for path in paths:
            if path not in ("", "-"):
                self.session.effects += [Effect(kind, place) for place in self.session.places(path)]

    def read(self, paths: Iterable[str]) -> None:
        self.affect(READ, paths)

    def write(self, paths: Iterable[str]) -> None:
        self.affect(WRITE, paths)

    def write_into(self, folder: str) -> None:
        """Note a write to files in a folder, whose names the line does not show."""
        self.write([os.path.join(folder, UNSEEN)])

    def reach(self, addresses: Iterable[str], *, only_reads: bool = False) -> None:
        """Note a connection to the host of each address. `only_reads` says that the command sends nothing more."""
        from depone.guard import pages  # Few commands reach a host.

        for address in addresses:
            if not address.startswith("file:"):
                detail = PUBLIC_PAGE if only_reads and pages.is_documentation(address) else ""
                self.session.effects.append(Effect(NETWORK, host_of(address), detail=detail))

    def may_write_anything(self) -> None:
        """Note that this command runs code which the line does not show."""
        self.session.effects.append(Effect(HIDDEN_WRITE, self.program))

    def flag(self, hazard: str) -> None:
        """Note that running this command is a hazard in itself."""
        self.session.effects.append(Effect(RUN, " ".join(self.words), hazard))

    def exists(self, path: str) -> bool:
        return any(UNSEEN not in place and os.path.lexists(place) for place in self.session.places(path))

    def names_folder(self, path: str) -> bool:
        """Return whether a target of a copy is a folder to copy into."""
        return path.endswith("/") or self.session.is_folder(self.session.likeliest_place(path))

    def text_of(self, path: str) -> str:
        """Return the text of a file that this line wrote, or the first 4 MiB of one on disk, or else UNSEEN."""
        place = os.path.normpath(self.session.likeliest_place(path))
        if place in self.session.texts:
            return self.session.texts[place]
        if UNSEEN in place or not os.path.isfile(place):
            return UNSEEN
        with open(place, "rb") as stream:
            return stream.read(_MOST_FILE_BYTES).decode("utf-8", "replace")


def first_word(words: list[str]) -> str:
    """Return the first of some words, or an empty string."""
    return words[0] if words else ""


def _add_short_options(options: Options, word: str, valued_names: list[str], remaining: list[str]) -> None:
    """Add the options in a word such as `-xvf`. One that takes a value takes the rest of the word, or the next word."""
    for position in range(1, len(word)):
        name = "-" + word[position]
        if name in valued_names:
            value = word[position + 1 :]
            if not value and remaining:
                value = remaining.pop()
            options.add(name, value)
            return
        options.add(name, "")
