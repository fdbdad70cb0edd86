"""The results of `doctor`, `demo` and `init`."""

from typing import Literal

from depone.core.base import Value
from depone.core.evidence import Assessment

Client = Literal["claude", "codex", "cursor", "copilot", "vscode", "gemini", "qwen", "opencode"]
Forge = Literal["github", "gitlab"]


class Diagnosis(Value):
    name: str
    status: Literal["ok", "optional", "problem"]
    found: str
    remedy: str | None = None


class DoctorReport(Value):
    ok: bool
    checks: tuple[Diagnosis, ...]


class DemoChange(Value):
    title: str
    assessment: Assessment


class DemoReport(Value):
    changes: tuple[DemoChange, ...]


class SetupFile(Value):
    """`addition` is Depone's part of the file. `present`: there is one already, which is left as it is."""

    path: str
    addition: str
    state: Literal["proposed", "written", "present", "removed"]


class SetupReport(Value):
    client: Client | None
    files: tuple[SetupFile, ...]
    next_steps: tuple[str, ...]
