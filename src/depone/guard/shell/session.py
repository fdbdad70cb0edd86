"""What a command line has done so far, and one command in it."""

import os
from collections.abc import Callable, Iterable

from depone.guard.effects import NETWORK, READ, RUN, UNSEEN, WRITE, Effect, host_of


class Session:
    """`folders` has every folder that the shell may be in, since a `cd` can fail."""

    def __init__(self, cwd: str) -> None:
        self.origin, self.folders = cwd, [cwd]
        self.variables = {
            name: os.environ[name] for name in ("TMPDIR", "USER", "XDG_CONFIG_HOME") if name in os.environ
        }
        self.variables |= {"HOME": os.path.expanduser("~"), "PWD": cwd}
        self.effects: list[Effect] = []
        # What the line itself makes: folders, links with their targets, and files with their texts.
        self.made: set[str] = set()
        self.links: dict[str, str] = {}
        self.texts: dict[str, str] = {}

    def child(self) -> "Session":
        """A subshell, which shares the disk and not the variables."""
        child = Session.__new__(Session)
        child.__dict__.update(self.__dict__, variables=dict(self.variables))
        return child

    def places(self, path: str) -> list[str]:
        if path.startswith(UNSEEN):
            return [path]
        found = list(dict.fromkeys(os.path.join(folder, path) for folder in self.folders))
        for link, target in reversed(self.links.items()):
            spelt = [os.path.normpath(place) for place in found]
            found += [target + place[len(link) :] for place in spelt if (place + "/").startswith(link + "/")]
        return found[:32]

    def enter(self, path: str, *, certain: bool = True) -> None:
        places = self.places(path)
        there = certain or all(UNSEEN in p or self.is_folder(p) for p in places)
        self.variables |= {"OLDPWD": self.folders[0], "PWD": places[0]}
        self.folders = places if there else [*places, *self.folders][:8]

    def is_folder(self, place: str) -> bool:
        return os.path.normpath(place) in self.made or (UNSEEN not in place and os.path.isdir(place))


class Call:
    """One command. `stdin` is what it is fed, as far as that is shown."""

    def __init__(
        self, words: list[str], session: Session, stdin: str, follow: Callable[[str, Session], str], depth: int = 0
    ) -> None:
        self.words, self.session, self.stdin, self.follow, self.depth = words, session, stdin, follow, depth
        self.program = words[0].rpartition("/")[2].lower().removesuffix(".exe")

    def split(self, valued: str = "", start: int = 1, *, stop: bool = False) -> tuple[dict[str, list[str]], list[str]]:
        """Options with their values, and operands. `valued` lists the options that take a value."""
        options: dict[str, list[str]] = {}
        operands: list[str] = []
        takers, rest = valued.split(), iter(self.words[start:])
        for word in rest:
            if word == "--":
                options["--"] = []
                operands += rest
            elif word.startswith("--") or word in takers:
                name, equals, value = word.partition("=")
                options.setdefault(name, []).append(value if equals or name not in takers else next(rest, ""))
            elif word.startswith("-") and word != "-":
                for at, letter in enumerate(word[1:], 2):
                    taken = f"-{letter}" in takers
                    options.setdefault(f"-{letter}", []).append((word[at:] or next(rest, "")) if taken else "")
                    if taken:
                        break
            else:
                operands += [word, *rest] if stop else [word]
        return options, operands

    def touch(self, kind: str, paths: Iterable[str]) -> None:
        places = (place for path in paths if path and path != "-" for place in self.session.places(path))
        self.session.effects += [Effect(kind, place) for place in places]

    def read(self, paths: Iterable[str]) -> None:
        self.touch(READ, paths)

    def write(self, paths: Iterable[str]) -> None:
        self.touch(WRITE, paths)

    def reach(self, addresses: Iterable[str]) -> None:
        self.session.effects += [Effect(NETWORK, host_of(a)) for a in addresses if not a.startswith("file:")]

    def flag(self, hazard: str) -> None:
        self.session.effects.append(Effect(RUN, " ".join(self.words), hazard))

    def exists(self, path: str) -> bool:
        return any(UNSEEN not in place and os.path.lexists(place) for place in self.session.places(path))

    def text_of(self, path: str) -> str:
        """A file that this line wrote, or one on disk of up to 4 MiB."""
        place = os.path.normpath(self.session.places(path)[0])
        if place in self.session.texts or UNSEEN in place or not os.path.isfile(place):
            return self.session.texts.get(place, UNSEEN)
        with open(place, "rb") as stream:
            return stream.read(4 << 20).decode("utf-8", "replace")


def values(options: dict[str, list[str]], names: str) -> list[str]:
    return [value for name in names.split() for value in options.get(name, ())]


def has(options: dict[str, list[str]], names: str) -> bool:
    return any(name in options for name in names.split())
