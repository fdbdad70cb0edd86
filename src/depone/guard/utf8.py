"""Makes Depone read names as UTF-8 where the locale knows only ASCII. The hook needs this too, so it lies here."""

import os
import sys


def restart_if_ascii() -> None:
    """Replace this process with one in Python's UTF-8 mode, if it could not spell a name in another script.

    The mode is set by an option and not by a variable, so that the project's own tests keep the user's locale.
    """
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
