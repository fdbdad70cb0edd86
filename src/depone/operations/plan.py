"""Plans the work for a goal."""

import asyncio
from collections.abc import Sequence

from depone.model.planning import Plan, PlanOptions
from depone.model.remote import Place
from depone.rules.work import commands
from depone.rules.work import plan as rules
from depone.verify.remote import project, session


async def plan(place: Place, options: PlanOptions) -> Plan:
    def choose(paths: Sequence[str]) -> list[str]:
        return commands.files_to_read(paths, rules.named_paths(options, paths))

    async with session.connect(place) as hosted:
        repo = await project.about(hosted)
        (checkout, effective), labels = await asyncio.gather(project.checkout(hosted, repo, choose), hosted.labels())
    return rules.plan(checkout, effective, labels, options)
