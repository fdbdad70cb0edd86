"""What a language must offer to have its functions called: a recorder of real calls, and a process that makes more."""

import importlib
from abc import ABC, abstractmethod

from depone.languages.functions import Probes
from depone.languages.job import Job
from depone.languages.routines import Dialect

# The folders that have a `dialect.py` and a `calling.py`.
COMPARED = ("python", "javascript")


class Calling(ABC):
    @abstractmethod
    def record(self, job: Job, probes: Probes) -> dict[str, str]:
        """Install the recorder, even for a runner whose tests it cannot tell apart. Return the variables for that."""

    @abstractmethod
    def caller(self, job: Job, orders: str) -> tuple[list[str], dict[str, str]]:
        """Return the command and the variables of the process that calls functions. `orders` is JSON."""


def dialect_of(folder: str) -> Dialect:
    dialect: Dialect = importlib.import_module(f"depone.languages.{folder}.dialect").DIALECT
    return dialect


def calling_of(folder: str) -> Calling:
    calling: Calling = importlib.import_module(f"depone.languages.{folder}.calling").CALLING
    return calling
