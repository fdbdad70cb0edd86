"""The results of `doctor`, `demo` and `init`."""

from typing import Literal

from depone.core.base import Value
from depone.core.evidence import Assessment

Client = Literal["claude", "codex", "cursor", "copilot", "vscode", "gemini", "qwen", "opencode"]
Part = Literal["server", "hooks", "skill", "policy"]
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
    """`addition` is Depone's part of the file, and `part` says what that is. A `present` one is left as it is."""

    path: str
    addition: str
    state: Literal["proposed", "written", "present", "removed"]
    part: Part | None = None


class FoundClient(Value):
    """A client that is in use. `sign` is the file, folder or program that shows it."""

    client: Client
    sign: str


class SetupReport(Value):
    """`client` is the one that was named. If none was, `found` has those that are in use."""

    client: Client | None
    files: tuple[SetupFile, ...]
    next_steps: tuple[str, ...]
    found: tuple[FoundClient, ...] = ()

    @property
    def has_proposals(self) -> bool:
        return any(file.state == "proposed" for file in self.files)
