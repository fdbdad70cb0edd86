"""The table of runners. Each language has one, in `runner.py` of its folder."""

import importlib

from depone.languages.job import Runner
from depone.languages.suites import Suite

# Modules are named, not imported, so that a check loads only the runners that it uses.
_RUNNER_MODULES = {
    "python": "depone.languages.python.runner",
    "javascript": "depone.languages.javascript.runner",
    "go": "depone.languages.go.runner",
    "rust": "depone.languages.rust.runner",
    "command": "depone.languages.command.runner",
}


def runner_for(suite: Suite) -> Runner:
    """Return the runner of a suite's language."""
    module = importlib.import_module(_RUNNER_MODULES[suite.language])
    runner: Runner = module.RUNNER
    return runner
