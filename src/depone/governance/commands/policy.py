"""Validates and shows a policy file, and gives its schema."""

from pathlib import Path
from typing import Any

from depone.core import limits
from depone.core.base import Value
from depone.core.change import Document
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.policy.load import load
from depone.policy.models import PolicyReport
from depone.policy.schema import MISSPELT_PATHS, POLICY_PATH, Policy
from depone.system.git.repository import Repository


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
