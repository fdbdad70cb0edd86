"""The results of commands that are not assessments."""

from typing import Any, Literal

from depone.model.base import Value
from depone.model.evidence import Assessment, PolicySource

Client = Literal["claude", "codex", "cursor", "copilot", "vscode", "gemini", "qwen", "opencode"]


class PolicyProblem(Value):
    path: str
    line: int | None = None
    message: str

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.message}"


class PolicyRule(Value):
    """One setting in force, and where it comes from."""

    id: str
    field: str
    value: Any
    source: Literal["default", "repository"]
    path: str | None = None
    line: int | None = None


class PolicyReport(Value):
    valid: bool
    path: str | None
    errors: tuple[PolicyProblem, ...]
    policy: dict[str, Any]
    rules: tuple[PolicyRule, ...]
    policy_digest: str
    policy_sources: tuple[PolicySource, ...]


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
