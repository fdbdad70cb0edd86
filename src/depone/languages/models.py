"""The commands that a project declares."""

from typing import Literal

from depone.core.base import Value
from depone.languages.registry import LanguageName

Purpose = Literal["install", "build", "test", "lint", "typecheck"]


Language = LanguageName


Manager = Literal["npm", "pnpm", "yarn", "bun", "unknown"]


class Command(Value):
    """`verified`: the repository declares it, in `source`. Otherwise it is only customary. Depone ran neither."""

    purpose: Purpose
    command: str
    source: str
    verified: bool
