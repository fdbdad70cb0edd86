"""The log that an internal fault leaves, for a bug report."""

import os
import platform
import tempfile
import time
import traceback
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from depone import __version__
from depone.core.credentials import redact
from depone.system import environment

_LOGS_KEPT = 20
_SECRET_WORDS = ("PASSW", "PASSPHRASE", "SECRET")


def log(error: Exception, where: str) -> str:
    """Write the log of a fault, and return a sentence that tells the user where the details are.

    `where` names the command or tool. It must not hold arguments, since those may be secret.
    """
    text = redact(_report(error, where), _secret_values())
    # RuntimeError means that there is no home folder.
    with suppress(OSError, RuntimeError):
        return f"The details are in {_write_to_state_folder(text)}"
    with suppress(OSError):
        return f"The details are in {_write(Path(tempfile.gettempdir()), text)}"
    return "No log could be written. Set DEPONE_DEBUG=1 for details."


def _report(error: Exception, where: str) -> str:
    """Return the log's text. The traceback shows lines of source, and no values of variables."""
    lines = [
        f"An internal fault in {where}",
        "",
        f"Depone {__version__}",
        f"{platform.python_implementation()} {platform.python_version()}",
        f"{platform.system()} {platform.release()} {platform.machine()}",
        "",
        "".join(traceback.format_exception(error)),
        "Libraries:",
        *_library_versions(),
    ]
    return "\n".join(lines) + "\n"


def _library_versions() -> list[str]:
    """Return the name and version of each of Depone's dependencies that is installed."""
    versions = set()
    # A broken installation may be the very cause of the fault.
    with suppress(ImportError):
        from packaging.requirements import Requirement

        for requirement in metadata.requires("depone") or ():
            name = Requirement(requirement).name
            with suppress(metadata.PackageNotFoundError):
                versions.add(f"{name} {metadata.version(name)}")
    return sorted(versions)


def _secret_values() -> list[str]:
    """Return the values of the variables that may hold a secret, whatever its format."""
    harmless = environment.without_credentials()
    values = []
    for name, value in os.environ.items():
        if name not in harmless or any(word in name.upper() for word in _SECRET_WORDS):
            values.append(value.strip())
    return values


def _write_to_state_folder(text: str) -> Path:
    """Write a log among the user's earlier ones, and drop the oldest."""
    state_home = os.environ.get("XDG_STATE_HOME")
    if not state_home:
        state_home = str(Path.home() / ".local/state")
    folder = Path(state_home, "depone", "faults")
    folder.mkdir(parents=True, exist_ok=True)
    newest_first = sorted(folder.glob("depone-fault-*.log"), reverse=True)
    for old in newest_first[_LOGS_KEPT - 1 :]:
        old.unlink(missing_ok=True)
    return _write(folder, text)


def _write(folder: Path, text: str) -> Path:
    """Write a new file that only the user can read, and return its path."""
    moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    file = folder / f"depone-fault-{moment}-{os.urandom(4).hex()}.log"
    file.touch(0o600, exist_ok=False)
    file.write_text(text, encoding="utf-8", errors="backslashreplace")
    return file
