"""Where results and progress go."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from depone.core.errors import DeponeError
from depone.report.escape import terminal

if TYPE_CHECKING:
    from depone.core.base import Value

_NAME_WIDTH = 40
_CELL_WIDTH = 100


def say(message: str) -> None:
    """Write a line to standard error, with its control characters made harmless."""
    # One write, since threads share the stream.
    print(terminal(message) + "\n", end="", file=sys.stderr, flush=True)


def at_terminal() -> bool:
    """Return whether standard input is a terminal, which is taken as the sign of a person."""
    return bool(sys.stdin and sys.stdin.isatty())


def require_terminal(command: str) -> None:
    """Raise DeponeError unless a person is at a terminal."""
    if not at_terminal():
        raise DeponeError(
            f"`depone {command}` is a person's decision, and needs a terminal.", "Run it in one yourself."
        )


def _can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that reports a step: as a live line on a terminal, and elsewhere as a plain line."""
    if not _can_redraw():
        yield say
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task("Starting")

        def show_step(step: str) -> None:
            display.update(task, description=terminal(step))

        yield show_step


@contextmanager
def table() -> Iterator[Callable[[int, str, str], None]]:
    """Yield a function that takes a row's number, name and state, from any thread.

    A terminal shows a live table. Elsewhere each call writes a plain line.
    """
    if not _can_redraw():
        yield _say_row
        return
    from rich.console import Console
    from rich.live import Live
    from rich.table import Table
    from rich.text import Text

    rows: dict[int, tuple[str, str]] = {}

    def set_row(number: int, name: str, state: str) -> None:
        rows[number] = name[:_NAME_WIDTH], state

    def draw() -> Table:
        grid = Table("#", "Generator", "State", box=None)
        # A copy, since another thread may add a row meanwhile.
        for number, cells in sorted(rows.copy().items()):
            texts = [Text(terminal(cell)[:_CELL_WIDTH]) for cell in cells]
            grid.add_row(str(number), *texts)
        return grid

    with Live(get_renderable=draw, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield set_row


def _say_row(number: int, name: str, state: str) -> None:
    say(f"{number}, {name[:_NAME_WIDTH]}: {state}")


class Destination:
    """Standard output, or a new file. A file that cannot be made is refused here, so make this before any work."""

    def __init__(self, file: Path | None, flag: str = "--output") -> None:
        if file and os.path.lexists(file):
            raise DeponeError(f"{file} already exists, and {flag} never overwrites.", "Name a new file, or remove it.")
        if file and not file.parent.is_dir():
            raise DeponeError(f"The folder {file.parent} does not exist.", f"Create it, or name another {flag}.")
        self.file = file
        self.colour = False
        self.width: int | None = None
        if file is None and sys.stdout.isatty():
            self.colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
            self.width = shutil.get_terminal_size().columns

    def save(self, value: "Value") -> None:
        self.write(value.model_dump_json() + "\n")

    def write(self, text: str) -> None:
        self.write_all([text])

    def write_all(self, texts: Iterable[str]) -> None:
        """Write the whole result. A file can be written only once."""
        if self.file is None:
            sys.stdout.writelines(texts)
            sys.stdout.flush()
            return
        # "x" also refuses a file that has appeared during the work.
        with self.file.open("x", encoding="utf-8") as stream:
            stream.writelines(texts)
