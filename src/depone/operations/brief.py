"""Prepares the work on one issue."""

from depone.model.remote import Place
from depone.model.workitem import BriefOptions, WorkBrief
from depone.rules.work import brief as rules
from depone.verify.remote import project, session


async def brief(place: Place, options: BriefOptions) -> WorkBrief:
    async with session.connect(place) as hosted:
        snapshot, effective = await project.work_item(hosted, options)
    return rules.brief(snapshot, effective, options)
