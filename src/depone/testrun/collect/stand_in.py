"""Stands in for a virtual environment in a scratch copy, so that a command such as `.venv/bin/pytest` still works.

The stand-in holds no packages and no links. Its programs start the real ones.
"""

import os
import shlex
import shutil
from pathlib import Path

from depone.core import limits
from depone.testrun.collect.placing import unless_unreadable

_SCRIPT_BYTES = 64 * limits.KIB


def make(environment: Path, place: Path) -> None:
    """Make the stand-in for `environment` at `place`."""
    with unless_unreadable():
        place.mkdir(parents=True)
        (place / "bin").mkdir()
        for program in environment.glob("bin/*"):
            _add_program(program, place / "bin" / program.name)
        # Type checkers look here for the installed packages.
        for packages in environment.glob("lib/*/site-packages"):
            folder = place / packages.relative_to(environment)
            folder.mkdir(parents=True)
            (folder / "depone.pth").write_bytes(os.fsencode(packages))
        shutil.copy(environment / "pyvenv.cfg", place)


def _add_program(program: Path, place: Path) -> None:
    """Copy a script, which names the real interpreter itself. Anything else gets a script that starts it."""
    if not program.is_file():
        return
    if not program.is_symlink() and program.stat().st_size <= _SCRIPT_BYTES and not _is_binary(program):
        shutil.copy(program, place)
        return
    place.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n'))
    place.chmod(0o755)


def _is_binary(program: Path) -> bool:
    return b"\0" in program.read_bytes()
