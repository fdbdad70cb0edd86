"""Stands in for a virtual environment in a scratch copy, so that a command such as `.venv/bin/pytest` still works.

The stand-in holds no packages and no links. Its programs start the real ones.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

from depone.core import limits
from depone.testrun.collect.placing import unless_unreadable

_SCRIPT_BYTES = 64 * limits.KIB
# A command such as `PYTHONPATH=. pytest` would lose the probes, and with them the way from the checkout to the copy.
_KEEP_THE_PROBES = '[ -z "$DEPONE_PYTHONPATH" ] || export PYTHONPATH="$DEPONE_PYTHONPATH${PYTHONPATH:+:$PYTHONPATH}"'
# An installer begins a console script in one of two ways. A docstring after it would no longer be the first statement.
_PYTHON_HEADER = re.compile(rb"(#!\S*python[\d.]*\n|#!/bin/sh\n'''exec' .*\n' '''\n)(?![\s\S]*from __future__)")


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
    """Copy a script, so that Python can still read it. Anything else gets a script that starts it."""
    if not program.is_file():
        return
    if program.is_symlink() or program.stat().st_size > _SCRIPT_BYTES or _is_binary(program):
        place.write_bytes(os.fsencode(f'#!/bin/sh\n{_KEEP_THE_PROBES}\nexec {shlex.quote(str(program))} "$@"\n'))
        place.chmod(0o755)
        return

    shutil.copy(program, place)
    text = program.read_bytes()
    header = _PYTHON_HEADER.match(text)
    if header:
        # The shell runs the second line, and to Python it is the start of a string.
        starter = f"#!/bin/sh\n'''exec' {shlex.quote(str(place.with_name('python')))} \"$0\" \"$@\"\n' '''\n"
        place.write_bytes(os.fsencode(starter) + text[header.end() :])
    elif program.name == "activate":
        place.write_bytes(text + os.fsencode(f'\nPATH={shlex.quote(str(place.parent))}:"$PATH"\n'))


def _is_binary(program: Path) -> bool:
    return b"\0" in program.read_bytes()
