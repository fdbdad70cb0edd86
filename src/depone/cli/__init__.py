"""The `depone` command, and its one error boundary."""

import gc
import io
import os
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import get_args

from cyclopts import CycloptsError

from depone.cli import overview
from depone.cli.commands import app, plug_in
from depone.cli.console import say
from depone.core.choices import Channel
from depone.core.errors import DeponeError
from depone.guard import utf8
from depone.report import translation

_BAD_INPUT = 2
# What a shell reports for a program that SIGPIPE ended.
_BROKEN_PIPE = 141


def main() -> None:
    """Set the process up, run its command line, and exit with the command's status."""
    utf8.restart_if_ascii()
    # Most of what a command makes is modules, which live to its end, so collecting garbage often only costs time.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    # Windows has no SIGHUP, and under `nohup` it must stay ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _stop)
    sys.exit(run(sys.argv[1:]))


def run(words: list[str]) -> int:
    """Run one command line and return its exit status. Every error ends here, as a message."""
    try:
        if words[:1] == ["mcp"]:
            # The server's texts are part of its JSON, which is the same in every language.
            return _dispatch(words)
        with translation.speaking(_language):
            return _dispatch(words)
    except CycloptsError as error:
        on_one_line = " ".join(str(error).split())
        say(f"depone: {on_one_line} See `depone --help`.")
    except DeponeError as error:
        say(f"depone: {error.cause}")
        say(error.remedy)
    except BrokenPipeError:
        # Python flushes standard output once more at its exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except OSError as error:
        say(f"depone: {error}. Check the path, its permissions and the free space.")
    except Exception as error:
        if os.environ.get("DEPONE_DEBUG"):
            raise
        _report_fault(error, words)
    return _BAD_INPUT


def _language() -> str:
    from depone.config.collect import language

    return language.in_force(Path())


def _dispatch(words: list[str]) -> int:
    # Looking for plug-ins is slow, so a built-in command does without.
    if not _names_command(words):
        plug_in()
    if words in ([], ["--help"], ["-h"]):
        print(overview.text(app), end="")
        return 0
    if words in (["--help", "--all"], ["--all", "--help"]):
        words = ["help", "--all"]
    status = app(_with_default_channel(words), exit_on_error=False, print_error=False)
    if status is None:
        return 0
    return int(status)


def _with_default_channel(words: list[str]) -> list[str]:
    """Return a command line in which a bare `--post` is `--post comment`. The parser has no optional values."""
    if not words or words[0] not in ("pr", "assess-pr", "replay"):
        return words
    completed = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        is_bare = word == "--post" and following not in get_args(Channel)
        completed.append("--post=comment" if is_bare else word)
    return completed


def _names_command(words: list[str]) -> bool:
    """Return whether the first word is a command that is registered by now."""
    return bool(words) and not words[0].startswith("-") and words[0] in app


def _report_fault(error: Exception, words: list[str]) -> None:
    from depone.system import faults

    command = "depone"
    if _names_command(words):
        command = f"depone {words[0]}"
    say(f"depone: an internal fault ({type(error).__name__}) left no verdict. {faults.log(error, command)}")


def _stop(number: int, _: FrameType | None) -> None:
    """Exit by unwinding, so that processes are ended and scratch copies removed."""
    # A second signal must not cut that short.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit(128 + number)
