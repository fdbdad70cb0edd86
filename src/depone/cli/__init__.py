"""The `depone` command, and its one error boundary."""

import gc
import io
import os
import signal
import sys
from types import FrameType

from cyclopts import CycloptsError

from depone.cli import overview
from depone.cli.commands import app, plug_in
from depone.cli.console import say
from depone.core.errors import DeponeError

_BAD_INPUT = 2


def main() -> None:
    gc.set_threshold(100_000)  # Most of what a command makes is modules, which live to its end.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
            signal.signal(getattr(signal, name), _stop)
    sys.exit(run(sys.argv[1:]))


def run(words: list[str]) -> int:
    try:
        if not words or words[0].startswith("-") or words[0] not in app:
            plug_in()
        if words in ([], ["--help"], ["-h"]):
            print(overview.text(app), end="")
            return 0
        return int(app(words, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        say(f"depone: {' '.join(str(error).split())} See `depone --help`.")
    except DeponeError as error:
        say(f"depone: {error.cause}")
        say(error.remedy)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        say(f"depone: {error}. Check the path, its permissions and the free space.")
    except Exception as error:
        if os.environ.get("DEPONE_DEBUG"):
            raise
        say(f"depone: an internal fault ({type(error).__name__}) left no verdict. Set DEPONE_DEBUG=1 for details.")
    return _BAD_INPUT


def _stop(number: int, _: FrameType | None) -> None:
    """Unwinds, so that processes are ended and scratch copies removed. A second signal must not cut that short."""
    for again in (signal.SIGINT, signal.SIGTERM):
        signal.signal(again, signal.SIG_IGN)
    raise SystemExit(128 + number)
