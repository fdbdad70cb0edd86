"""Build files that are a list of statements and blocks, some of which are about the tests."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from depone.languages.formats import Parts

_UNREADABLE = (ValueError, RecursionError)
# A piece's `key`, and how many pieces with that key stand before it in the same block.
_Place = tuple[str, int]


@dataclass(frozen=True)
class Piece:
    """A statement, or a block that opens with `head` and closes with `tail`. `is_test` covers all that it holds.

    `label` tells a block from others with the same head.
    """

    head: str
    is_test: bool = False
    children: tuple["Piece", ...] = ()
    tail: str = ""
    label: str = ""

    @property
    def key(self) -> str:
        return self.head + self.label


@dataclass(frozen=True)
class NestedFormat:
    """A `MixedFormat` for such files. `read` leaves comments out, and raises ValueError if it cannot follow a text."""

    read: Callable[[str], Sequence[Piece]]

    def split(self, text: str) -> Parts | None:
        try:
            pieces = self._pieces(text)
            return Parts(written(_build_part(pieces)), written(_test_part(pieces)))
        except _UNREADABLE:
            return None

    def blend(self, code: str, tests: str) -> str:
        build = _build_part(self._pieces(code))
        return written(_blended(build, self._pieces(tests))) + "\n"

    def _pieces(self, text: str) -> Sequence[Piece]:
        return self.read(text.removeprefix("\ufeff").replace("\r\n", "\n"))


def written(pieces: Sequence[Piece]) -> str:
    """Return the text of some pieces, with each statement on a line of its own."""
    lines = []
    for piece in pieces:
        lines.extend([piece.head, written(piece.children), piece.tail])
    return "\n".join(filter(None, lines))


def _build_part(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    kept = []
    for piece in pieces:
        children = _build_part(piece.children)
        holds_only_tests = bool(piece.children) and not children
        if not piece.is_test and not holds_only_tests:
            kept.append(replace(piece, children=children))
    return tuple(kept)


def _test_part(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """Return the test settings inside the blocks that enclose them, since a condition can switch them off."""
    kept = []
    for piece in pieces:
        if piece.is_test:
            kept.append(piece)
            continue
        children = _test_part(piece.children)
        if children:
            kept.append(replace(piece, children=children))
    return tuple(kept)


def _blended(build: Sequence[Piece], tests: Sequence[Piece]) -> tuple[Piece, ...]:
    """Return one block's build settings with the test settings of another version of it, each in its own order."""
    pieces = list(build)
    positions = {place: position for position, place in enumerate(_by_place(build))}
    # A test setting goes as late as it can, before the next statement that both have, since it may use earlier ones.
    before: dict[int, list[Piece]] = defaultdict(list)
    waiting: list[Piece] = []
    reached = 0
    for place, piece in _by_place(tests).items():
        if piece.is_test or place not in positions:
            waiting.extend(_test_part([piece]))
            continue
        position = positions[place]
        pieces[position] = replace(piece, children=_blended(build[position].children, piece.children))
        # A statement that has moved up must not take later test settings with it.
        reached = max(reached, position)
        before[reached].extend(waiting)
        waiting = []

    blended: list[Piece] = []
    for position, piece in enumerate(pieces):
        blended.extend(before[position])
        blended.append(piece)
    return (*blended, *waiting)


def _by_place(pieces: Sequence[Piece]) -> dict[_Place, Piece]:
    seen: Counter[str] = Counter()
    places = {}
    for piece in pieces:
        places[piece.key, seen[piece.key]] = piece
        seen[piece.key] += 1
    return places
