"""Results that can be made again. Losing one costs a run and nothing else."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from depone.core import limits
from depone.core.base import Value
from depone.system import files

V = TypeVar("V", bound=Value)


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str, kind: type[V]) -> V | None:
        try:
            return kind.model_validate_json((self._folder / key).read_bytes())
        except (OSError, ValidationError):
            return None

    def put(self, key: str, value: Value) -> None:
        self.put_all({key: value})

    def remove(self, key: str) -> None:
        with contextlib.suppress(OSError):
            (self._folder / key).unlink()

    def put_all(self, values: Mapping[str, Value]) -> None:
        if not values:
            return
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for key, value in values.items():
                files.replace(self._folder / key, value.model_dump_json())
            for stale in sorted(self._folder.iterdir(), key=os.path.getmtime)[: -limits.CACHED_RESULTS]:
                stale.unlink()
