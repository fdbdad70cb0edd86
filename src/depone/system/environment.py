"""What a child process may see of the user's environment."""

import os
import re
from collections.abc import Collection

_CREDENTIAL = re.compile(r"(^|_)(TOKEN|PAT|API_?KEY|ACCESS_KEY|PRIVATE_KEY|CREDENTIALS?)(_|$)|_SECRET$|AUTHTOKEN", re.I)
# These describe a terminal or a login. They do not decide a test, so they do not key the cache.
_INCIDENTAL = re.compile(
    r"_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|NO_COLOR|WINDOWID|STY|GPG_TTY|(TERM|TMUX|SSH|XDG_SESSION|DEPONE_RUN).*"
)
# Set by a test runner or a CI step for its own children; a nested run must not inherit them.
_NESTED = re.compile(r"PYTEST_(CURRENT_TEST|XDIST_.*|VERSION)|NODE_TEST_CONTEXT|GITHUB_(ENV|OUTPUT|PATH|STEP_SUMMARY)")


def without_credentials(allowed: Collection[str] = ()) -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name in allowed or not (_CREDENTIAL.search(name) or _NESTED.fullmatch(name))
    }


def deciding(env: dict[str, str]) -> list[tuple[str, str]]:
    """The variables that could change a run's result."""
    return sorted(item for item in env.items() if not _INCIDENTAL.fullmatch(item[0]))
