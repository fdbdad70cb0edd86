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
    effective = load(_document(request))
    errors = tuple(error.model_copy(update={"message": redact(error.message)}) for error in effective.problems)
    return PolicyReport(
        valid=not errors,
        path=effective.path,
        errors=errors,
        policy={} if errors else effective.policy.model_dump(mode="json"),
        rules=() if errors else tuple(effective.rules()),
        policy_digest=effective.digest,
        policy_sources=effective.sources,
    )


def policy_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Policy.model_json_schema()}


def _document(request: PolicyRequest) -> Document | None:
    file = request.file or request.path / POLICY_PATH
    if request.file is None and not file.exists():
        root = Repository.find(request.path).root
        file = next((root / name for name in (POLICY_PATH, *MISSPELT_PATHS) if (root / name).exists()), file)
        if not file.exists():
            return None
    try:
        with file.open("rb") as stream:
            data = stream.read(limits.POLICY_BYTES + 1)
    except OSError as error:
        raise DeponeError(f"{file} cannot be read: {error.strerror}.", "Name a policy file that exists.") from None
    is_link = request.file is None and file.is_symlink()
    return Document.of(str(request.file or file.name), data, limits.POLICY_BYTES, is_link=is_link)
