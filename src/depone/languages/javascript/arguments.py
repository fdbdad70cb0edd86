"""Reads the command lines of Jest, Vitest and `node --test`."""

import re

_TAKES_VALUE = re.compile(
    r"-[crt]|--(config|root|dir|project|environment|env|import|require|loader|conditions|testNamePattern|exclude"
    r"|test-(name-pattern|skip-pattern|concurrency|timeout))"
)
_TAKES_MANY = re.compile(r"--(testPathIgnorePatterns|selectProjects)")
# Options that would keep the runner waiting, stop it early, or take the report away.
_DROPPED = re.compile(r"--(watch|watchAll|ui|bail|json|outputFile|reporters?|test-reporter(-destination)?)(=.*)?")
_DROPPED_WITH_VALUE = ("--outputFile", "--reporter", "--reporters", "--test-reporter", "--test-reporter-destination")


def options_and_filters(args: list[str]) -> tuple[list[str], list[str]]:
    """Split arguments into the options to keep, with their values, and the words that choose test files."""
    options: list[str] = []
    filters: list[str] = []
    for previous, word in zip(["", *args], args, strict=False):
        is_subcommand = not previous and word in ("run", "watch")
        if is_subcommand or _DROPPED.fullmatch(word) or previous in _DROPPED_WITH_VALUE:
            continue
        continues_list = bool(options) and not filters and _TAKES_MANY.match(options[-1])
        if word.startswith("-") or _TAKES_VALUE.fullmatch(previous) or continues_list:
            options.append(word)
        else:
            filters.append(word)
    return options, filters
