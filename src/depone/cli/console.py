"""Where results and progress go."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from depone.core.errors import DeponeError
from depone.report.escape import terminal

if TYPE_CHECKING:
    from depone.core.base import Value


def say(message: str) -> None:
    print(terminal(message) + "\n", end="", file=sys.stderr, flush=True)  # One write, since threads share the stream.


def require_terminal(command: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise DeponeError(
            f"`depone {command}` is a person's decision, and needs a terminal.", "Run it in one yourself."
        )


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A live line on a terminal; elsewhere, one plain line for each step."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield say
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task("Starting")
        yield lambda step: display.update(task, description=terminal(step))


@contextmanager
def table() -> Iterator[Callable[[int, str, str], None]]:
    """Takes a row's number, name and state, from any thread. A live table on a terminal; elsewhere, plain lines."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda index, name, state: say(f"{index}, {name[:40]}: {state}")
        return
    from rich.console import Console
    from rich.live import Live
    from rich.table import Table
    from rich.text import Text

    rows: dict[int, tuple[str, str]] = {}

    def drawn() -> Table:
        grid = Table("#", "Generator", "State", box=None)
        for index, cells in sorted(rows.copy().items()):
            grid.add_row(str(index), *(Text(terminal(cell)[:100]) for cell in cells))
        return grid

    with Live(get_renderable=drawn, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield lambda index, name, state: rows.update({index: (name[:40], state)})


class Destination:
    """Standard output, or a new file. A file that cannot be made is refused before any work is done."""

    def __init__(self, file: Path | None, flag: str = "--output") -> None:
        self.file = file
        if file and os.path.lexists(file):
            raise DeponeError(f"{file} already exists, and {flag} never overwrites.", "Name a new file, or remove it.")
        if file and not file.parent.is_dir():
            raise DeponeError(f"The folder {file.parent} does not exist.", f"Create it, or name another {flag}.")
        on_screen = file is None and sys.stdout.isatty()
        self.colour = on_screen and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.width = shutil.get_terminal_size().columns if on_screen else None

    def save(self, value: "Value") -> None:
        self.write(value.model_dump_json() + "\n")

    def write(self, text: str) -> None:
        self.write_all([text])

    def write_all(self, texts: Iterable[str]) -> None:
        with self.file.open("x", encoding="utf-8") if self.file else nullcontext(sys.stdout) as stream:
            stream.writelines(texts)
            stream.flush()
