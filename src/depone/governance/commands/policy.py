"""Validates and shows a policy file, and gives its schema."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from depone.config.collect import outer
from depone.core import limits
from depone.core.base import Value
from depone.core.change import Document
from depone.core.credentials import redact, scrub
from depone.core.errors import DeponeError
from depone.policy.load import Effective, load
from depone.policy.models import Layer, PolicyLayer, PolicyProblem, PolicyReport, PolicyRule
from depone.policy.schema import MISSPELT_PATHS, POLICY_PATH, Policy
from depone.system import files
from depone.system.git.repository import Repository
from depone.tasks.collect import record as tasks


class PolicyRequest(Value):
    """Without `file`, the policy of the work tree that `path` lies in."""

    path: Path = Path()
    file: Path | None = None


def read_policy(request: PolicyRequest) -> PolicyReport:
    """Return a policy's errors or, if it has none, its settings and where each comes from."""
    effective = load(_read_document(request))
    # A message may quote a value from the file.
    errors = tuple(error.model_copy(update={"message": redact(error.message)}) for error in effective.problems)
    settings = {}
    rules = []
    if not errors:
        settings = effective.policy.model_dump(mode="json")
        rules = list(effective.rules())
    return PolicyReport(
        valid=not errors,
        path=effective.path,
        errors=errors,
        policy=settings,
        rules=tuple(rules),
        policy_digest=effective.digest,
        policy_sources=effective.sources,
    )


def with_layers(report: PolicyReport, path: Path) -> PolicyReport:
    """Return a work tree's report with every layer that has a say there, and with what the organisation overrules."""
    repo = Repository.around(path)
    root = repo.root if repo else path
    own = load(_read_document(PolicyRequest(path=path)))

    def read_beside(name: str) -> str | None:
        file = root / name
        return files.read_text(file, limits.PACKET_BYTES) if file.is_file() else None

    in_force = outer.governed(own, repo.name() if repo else "", read_beside)
    layers = []
    for floor in in_force.floors:
        unread = [PolicyProblem(path=floor.source, message=floor.problem)] if floor.problem else []
        layers.append(_layer("organisation", floor.source, load(floor.document), unread))
    if own.path:
        layers.append(_layer("workspace", own.path, own))
    task = tasks.opened(repo) if repo else None
    if task and task.profile_override:
        profile = PolicyRule(id="profile", field="profile", value=task.profile_override, source="repository")
        layers.append(PolicyLayer(layer="task", source=task.id, rules=(profile,)))
    user = outer.user()
    if user.path:
        layers.append(_layer("user", user.path, user))
    return report.model_copy(update={"layers": scrub(tuple(layers)), "overruled": in_force.conflicts})


def _layer(name: Layer, source: str, effective: Effective, unread: Sequence[PolicyProblem] = ()) -> PolicyLayer:
    written = tuple(rule for rule in effective.rules() if rule.source != "default")
    return PolicyLayer(layer=name, source=source, rules=written, errors=(*unread, *effective.problems))


def policy_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Policy.model_json_schema()}


def _read_document(request: PolicyRequest) -> Document | None:
    """Return the named file, or else the work tree's policy, or None if it has none."""
    if request.file:
        return Document.of(str(request.file), _read_bytes(request.file), limits.POLICY_BYTES, is_link=False)
    file = _find_policy(request.path)
    if file is None:
        return None
    return Document.of(file.name, _read_bytes(file), limits.POLICY_BYTES, is_link=file.is_symlink())


def _find_policy(folder: Path) -> Path | None:
    """Return the policy file in a folder, or else in the root of its repository."""
    if (folder / POLICY_PATH).exists():
        return folder / POLICY_PATH
    root = Repository.find(folder).root
    # A file with a misspelt name is found too, so that the report can say what is wrong with it.
    for name in (POLICY_PATH, *MISSPELT_PATHS):
        if (root / name).exists():
            return root / name
    return None


def _read_bytes(file: Path) -> bytes:
    """Return just enough of a file to tell whether it is too large. Raises DeponeError if it cannot be read."""
    try:
        with file.open("rb") as stream:
            return stream.read(limits.POLICY_BYTES + 1)
    except OSError as error:
        raise DeponeError(f"{file} cannot be read: {error.strerror}.", "Name a policy file that exists.") from None
