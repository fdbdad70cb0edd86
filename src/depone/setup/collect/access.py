"""Tries each kind of read that `pr` and `evidence` make, to tell a user what their token can see."""

import asyncio
import os
from pathlib import Path
from typing import get_args

from depone.core.errors import DeponeError
from depone.core.gap import Gap
from depone.github import session
from depone.github.client import segment
from depone.github.failures import TOKEN_REMEDY
from depone.github.host import Host
from depone.github.models import AlertSource, Place
from depone.github.repository import Hosted
from depone.pulls.rules.alerts import NAMES
from depone.setup.models import Diagnosis

_SECONDS = 10


def diagnose(path: Path, repo: str | None) -> list[Diagnosis]:
    """Return which token is used, and what it can read. Without a token, nothing is sent."""
    try:
        host = Host.of(os.environ)
        token = session.find_token(host)
    except DeponeError as error:
        return [Diagnosis(name="GitHub", status="problem", found=error.cause, remedy=error.remedy)]
    if token is None:
        found = "no token: `pr` reads public repositories only, and not their threads or classic protection"
        return [Diagnosis(name="GitHub", status="optional", found=found, remedy=TOKEN_REMEDY)]
    token_source = token[1]
    diagnoses = [Diagnosis(name="GitHub", status="ok", found=f"{host.name}, with the token from {token_source}")]
    try:
        diagnoses += asyncio.run(_diagnose_reads(Place(path=path, repo=repo, timeout=_SECONDS)))
    except DeponeError as error:
        diagnoses.append(Diagnosis(name="GitHub reads", status="optional", found=error.cause, remedy=error.remedy))
    return diagnoses


async def _diagnose_reads(place: Place) -> list[Diagnosis]:
    """Return one diagnosis for all that can be read, and one for each kind of read that fails."""
    async with session.connect(place) as hosted:
        about = await hosted.about()
        if isinstance(about, Gap):
            found = f"{hosted.name}: {about.detail}"
            if session.is_final(about):
                return [Diagnosis(name="GitHub reads", status="problem", found=found, remedy=about.remedy)]
            return [Diagnosis(name="GitHub reads", status="optional", found=found, remedy=about.remedy)]
        gaps = await _try_reads(hosted, segment(about.default_branch))
    readable = ", ".join(name for name, gap in gaps.items() if gap is None) or "nothing"
    diagnoses = [Diagnosis(name="GitHub reads", status="ok", found=f"{hosted.name}: {readable}")]
    for name, gap in gaps.items():
        if gap:
            found = f"not {name}: {gap.detail}"
            diagnoses.append(Diagnosis(name="GitHub reads", status="optional", found=found, remedy=gap.remedy))
    return diagnoses


async def _try_reads(hosted: Hosted, branch: str) -> dict[str, Gap | None]:
    """Return each kind of read with why it failed, or with None if it worked."""
    endpoints = {
        "contents": hosted.at(f"/branches/{branch}", "Contents: read"),
        "pull requests": hosted.at("/pulls", "Pull requests: read", per_page=1),
        "issues": hosted.at("/issues", "Issues: read", per_page=1),
        "checks": hosted.at(f"/commits/{branch}/check-runs", "Checks: read", per_page=1),
        "commit statuses": hosted.at(f"/commits/{branch}/status", "Commit statuses: read", per_page=1),
        "workflow runs": hosted.at("/actions/runs", "Actions: read", per_page=1),
        "rulesets": hosted.at(f"/rules/branches/{branch}", "Metadata: read", per_page=1),
        "classic protection": hosted.at(f"/branches/{branch}/protection", "Administration: read"),
        "teams": hosted.teams_endpoint(),
    }
    for source in get_args(AlertSource):
        endpoints[f"{NAMES[source]} alerts"] = hosted.alerts_endpoint(source, per_page=1)
    # Only whether a read works matters, so each body is dropped, and no cached reply may stand in.
    requests = [hosted.client.get(endpoint.uncached(), lambda _: None) for endpoint in endpoints.values()]
    replies = await asyncio.gather(*requests)
    gaps = {}
    for name, gap in zip(endpoints, replies, strict=True):
        if gap and "branch not protected" in gap.detail.lower():
            gap = None  # GitHub answers with an error where there is no protection to read.
        gaps[name] = gap
    return gaps
