"""Plans the work for a goal."""

import asyncio
from collections.abc import Sequence

from depone.github import session
from depone.github.models import Place
from depone.planning.models.plan import Plan, PlanOptions
from depone.planning.rules import commands
from depone.planning.rules import plan as rules
from depone.pulls.collect import repository


async def plan(place: Place, options: PlanOptions) -> Plan:
    """Read a repository's default branch and labels, and return the plan for a goal in it."""

    def choose_files(paths: Sequence[str]) -> list[str]:
        return commands.files_to_read(paths, rules.named_paths(options, paths))

    async with session.connect(place) as hosted:
        repo = await repository.about(hosted)
        (checkout, effective), labels = await asyncio.gather(
            repository.checkout(hosted, repo, choose_files), hosted.labels()
        )
    return rules.plan(checkout, effective, labels, options)
