"""What a child process may see of the user's environment."""

import os
import re
from collections.abc import Collection, Mapping

_CREDENTIAL = re.compile(r"(^|_)(TOKEN|PAT|API_?KEY|ACCESS_KEY|PRIVATE_KEY|CREDENTIALS?)(_|$)|_SECRET$|AUTHTOKEN", re.I)
# Set by a test runner or a CI step for its own children; a nested run must not inherit them.
_NESTED = re.compile(r"PYTEST_(CURRENT_TEST|XDIST_.*|VERSION)|NODE_TEST_CONTEXT|GITHUB_(ENV|OUTPUT|PATH|STEP_SUMMARY)")
# These only tell one shell, window or login from the next. Each is spelt out, since a project's own variable can
# begin with the same letters. TERM, COLUMNS and NO_COLOR are not here, because they change what a program prints.
_INCIDENTAL = re.compile(
    r"_|PWD|OLDPWD|SHLVL|WINDOWID|STY|GPG_TTY|I?TERM_SESSION_ID|TMUX|TMUX_PANE|XDG_SESSION_ID"
    r"|SECURITYSESSIONID|LaunchInstanceID|XPC_SERVICE_NAME"
    r"|SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|DEPONE_RUN_[0-9a-f]{32}"
)


def without_credentials(allowed: Collection[str] = ()) -> dict[str, str]:
    """Return this process's variables, without those that are named like a secret, unless they are `allowed`."""
    kept = {}
    for name, value in os.environ.items():
        is_withheld = _CREDENTIAL.search(name) or _NESTED.fullmatch(name)
        if name in allowed or not is_withheld:
            kept[name] = value
    return kept


def credentials_set() -> list[str]:
    """Return the names of this process's variables that are named like a secret, and have a value."""
    return sorted(name for name, value in os.environ.items() if value and _CREDENTIAL.search(name))


def deciding(env: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return the variables that could change a run's result, in order."""
    return sorted((name, value) for name, value in env.items() if not _INCIDENTAL.fullmatch(name))
