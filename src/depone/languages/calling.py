"""What a language must offer to have its functions called: a recorder of real calls, and a process that makes more."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from depone.languages.job import Job
from depone.languages.routines import Dialect

# The folders that have a `dialect.py` and a `calling.py`.
COMPARED = ("python", "javascript")


class Calling(ABC):
    @abstractmethod
    def record(self, job: Job, routines: Sequence[int]) -> dict[str, str]:
        """Return the variables with which a run of marked code writes down the calls of some routines."""

    @abstractmethod
    def recorded(self, job: Job) -> list[dict[str, Any]]:
        """Return each call as its `routine`, its `test` and the `call` itself. It may have a `module` and a `path`."""

    @abstractmethod
    def caller(self, job: Job, orders: str) -> tuple[list[str], dict[str, str]]:
        """Return the command and the variables of the process that calls functions. `orders` is JSON."""


def dialect_of(folder: str) -> Dialect:
    dialect: Dialect = importlib.import_module(f"depone.languages.{folder}.dialect").DIALECT
    return dialect


def calling_of(folder: str) -> Calling:
    calling: Calling = importlib.import_module(f"depone.languages.{folder}.calling").CALLING
    return calling
