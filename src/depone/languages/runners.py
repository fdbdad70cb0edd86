"""Loads the runners. Each language has one, in `runner.py` of its folder, and so has the policy's own command."""

import importlib

from depone.languages.job import Runner
from depone.languages.registry import TRAITS
from depone.languages.suites import Suite


def runner_for(suite: Suite) -> Runner:
    """Return the runner of a suite's language."""
    return _load(suite.language)


def all_runners() -> list[Runner]:
    """Return the runner of every language."""
    return [_load(name) for name in TRAITS]


def _load(folder: str) -> Runner:
    runner: Runner = importlib.import_module(f"depone.languages.{folder}.runner").RUNNER
    return runner
