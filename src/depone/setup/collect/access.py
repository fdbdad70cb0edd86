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
    """Without a token, nothing is sent."""
    try:
        host = Host.of(os.environ)
        token = session.find_token(host)
    except DeponeError as error:
        return [Diagnosis(name="GitHub", status="problem", found=error.cause, remedy=error.remedy)]
    if token is None:
        found = "no token: `pr` reads public repositories only, and not their threads or classic protection"
        return [Diagnosis(name="GitHub", status="optional", found=found, remedy=TOKEN_REMEDY)]
    first = Diagnosis(name="GitHub", status="ok", found=f"{host.name}, with the token from {token[1]}")
    try:
        return [first, *asyncio.run(_reads(Place(path=path, repo=repo, timeout=_SECONDS)))]
    except DeponeError as error:
        return [first, Diagnosis(name="GitHub reads", status="optional", found=error.cause, remedy=error.remedy)]


async def _reads(place: Place) -> list[Diagnosis]:
    async with session.connect(place) as hosted:
        about = await hosted.about()
        if isinstance(about, Gap):
            found = f"{hosted.name}: {about.detail}"
            status = "problem" if session.is_final(about) else "optional"
            return [
                Diagnosis.model_validate(
                    {"name": "GitHub reads", "status": status, "found": found, "remedy": about.remedy}
                )
            ]
        gaps = await _gaps(hosted, segment(about.default_branch))
    readable = ", ".join(name for name, gap in gaps.items() if gap is None) or "nothing"
    return [
        Diagnosis(name="GitHub reads", status="ok", found=f"{hosted.name}: {readable}"),
        *(
            Diagnosis(name="GitHub reads", status="optional", found=f"not {name}: {gap.detail}", remedy=gap.remedy)
            for name, gap in gaps.items()
            if gap
        ),
    ]


async def _gaps(hosted: Hosted, branch: str) -> dict[str, Gap | None]:
    asks = {
        "contents": hosted.at(f"/branches/{branch}", "Contents: read"),
        "pull requests": hosted.at("/pulls", "Pull requests: read", per_page=1),
        "issues": hosted.at("/issues", "Issues: read", per_page=1),
        "checks": hosted.at(f"/commits/{branch}/check-runs", "Checks: read", per_page=1),
        "commit statuses": hosted.at(f"/commits/{branch}/status", "Commit statuses: read", per_page=1),
        "workflow runs": hosted.at("/actions/runs", "Actions: read", per_page=1),
        "rulesets": hosted.at(f"/rules/branches/{branch}", "Metadata: read", per_page=1),
        "classic protection": hosted.at(f"/branches/{branch}/protection", "Administration: read"),
        "teams": hosted.teams_endpoint(),
        **{f"{NAMES[source]} alerts": hosted.alerts_endpoint(source, per_page=1) for source in get_args(AlertSource)},
    }
    replies = await asyncio.gather(*(hosted.client.get(ask.uncached(), lambda _: None) for ask in asks.values()))
    absent = "branch not protected"
    return {
        name: None if not gap or absent in gap.detail.lower() else gap for name, gap in zip(asks, replies, strict=True)
    }
