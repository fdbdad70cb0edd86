"""What the variables of a merge request's pipeline say."""

import os
from dataclasses import dataclass
from pathlib import Path

from depone.core.errors import DeponeError

TOKEN_VARIABLE = "GITLAB_TOKEN"


def base(folder: Path) -> str | None:
    """Return the commit that the pipeline builds on, or None outside a merge request's checkout."""
    checkout = _variable("CI_PROJECT_DIR")
    if checkout and not folder.resolve().is_relative_to(Path(checkout).resolve()):
        return None
    # The first is set only for merged results, where the second is older than the merge's parent.
    return _variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or _variable("CI_MERGE_REQUEST_DIFF_BASE_SHA") or None


def source_commit(checked: str) -> str:
    """Return the merge request's own commit for one that was checked, which for merged results is a merge of it."""
    if checked == _variable("CI_COMMIT_SHA"):
        return _variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or checked
    return checked


@dataclass(frozen=True)
class MergeRequest:
    """`project` is the one that it is to be merged into, also if the pipeline runs in a fork."""

    api: str
    project: str
    iid: str

    @classmethod
    def of_pipeline(cls) -> "MergeRequest":
        """Return the merge request of this pipeline. Raises DeponeError if it has none."""
        api = _variable("CI_API_V4_URL").rstrip("/")
        project = _variable("CI_MERGE_REQUEST_PROJECT_ID")
        iid = _variable("CI_MERGE_REQUEST_IID")
        if not (api and project.isdecimal() and iid.isdecimal()):
            raise DeponeError(
                "`depone check --post` writes to a GitLab merge request, and this is no pipeline of one.",
                "Run it in the job that `depone init --ci gitlab` gives. For GitHub, use `depone pr NUMBER --post`.",
            )
        return cls(api, project, iid)


def token() -> str:
    return _variable(TOKEN_VARIABLE)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
