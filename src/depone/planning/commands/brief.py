"""Prepares the work on one issue."""

from depone.github import session
from depone.github.models import Place
from depone.planning.collect import project
from depone.planning.models.workitem import BriefOptions, WorkBrief
from depone.planning.rules import brief as rules


async def brief(place: Place, options: BriefOptions) -> WorkBrief:
    async with session.connect(place) as hosted:
        snapshot, effective = await project.work_item(hosted, options)
    return rules.brief(snapshot, effective, options)
