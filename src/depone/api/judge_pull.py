"""Judges a pull request on GitHub, and records the result if this is a clone of its repository."""

import asyncio
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from pydantic import Field

from depone.core import limits
from depone.core.choices import Standard, WorkType
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.github import session
from depone.github.models import OwnJob, Place
from depone.github.repository import Hosted
from depone.history.collect import recording
from depone.history.models.review import Beside
from depone.history.models.saved import Saved
from depone.history.rules import exhibits, replay
from depone.history.rules.sealing import seal
from depone.packets.collect import release
from depone.pulls.collect.pull import collect
from depone.pulls.models.gate import CommitGate, PullAssessment
from depone.pulls.models.snapshots import Asked, PullSnapshot
from depone.pulls.rules.commit import gate_of
from depone.pulls.rules.pull import assess_pull
from depone.system import files, sandbox, stopping
from depone.system.git.repository import Repository


class PrRequest(Place):
    pull: str = Field(description="The pull request's number or address.")
    standard: Standard = "basic"
    work_type: WorkType | None = None
    blocking_labels: tuple[str, ...] = Field(default=(), description="Labels that block, besides the policy's.")
    own_job: str | None = Field(default=None, description="RUN_ID:JOB_ID.")
    scan: bool = Field(default=True, description="Use the optional scanners that are installed.")
    run: bool = Field(default=False, description="Run the four-way check on its head, in the sandbox.")
    attestation: Path | None = Field(default=None, description="A signed check of its head.")


async def pr(
    request: PrRequest,
    warn: Callable[[str], None],
    keep: Callable[[Saved], None] | None = None,
    progress: Callable[[str], None] = lambda _: None,
    beside: Beside | None = None,
) -> PullAssessment:
    began, beside = time.monotonic(), beside or Beside()
    place, number = session.target(request.pull, "pull", request)
    if request.run and (obstacle := sandbox.obstacle()):
        raise DeponeError(f"A pull request's code runs only in the sandbox, and {obstacle}.", sandbox.REMEDY)
    async with session.connect(place) as hosted:
        asked = Asked(
            standard=request.standard,
            work_type=request.work_type,
            blocking_labels=request.blocking_labels,
            own_job=await _own_job(hosted, request.own_job, warn),
        )
        snapshot, effective = await collect(hosted, number, asked, scan=request.scan)
        if request.attestation and isinstance(snapshot, PullSnapshot):
            from depone.pulls.collect import attested
            from depone.signing.envelope import Envelope

            held = Envelope.read(
                files.read_text(request.attestation, 2 * limits.PACKET_BYTES), str(request.attestation)
            )
            snapshot = snapshot.model_copy(update={"attested": await attested.of(hosted, held, snapshot, effective)})
    if request.run and isinstance(read := snapshot, PullSnapshot):
        from depone.pulls.collect import head

        ran = await stopping.in_thread(lambda: head.run(place.path, read, progress))
        snapshot = read.model_copy(update={"local": ran})
    if keep:
        keep(saved := seal(snapshot, effective, now()))
        result = replay.judge(saved)
        assert isinstance(result, PullAssessment)
    else:
        result = assess_pull(snapshot, effective, now())
    local = Repository.around(place.path)
    if local and local.name().casefold() == hosted.name.casefold():
        beside.revision = recording.keep(local.state_dir, result, snapshot, effective, time.monotonic() - began, warn)
    if beside.wanted:
        beside.exhibits = exhibits.of(snapshot, result, effective)
    return result


async def _own_job(hosted: Hosted, given: str | None, warn: Callable[[str], None]) -> OwnJob | None:
    """Where Actions gives no job id, the job is the one of that run which this runner is running."""
    if given is None:
        return None
    if not re.fullmatch(r"[0-9]{1,18}:[0-9]{0,18}", given):
        raise DeponeError("--own-job does not name a job.", "Write it as RUN_ID:JOB_ID.")
    run, _, job = given.partition(":")
    if job:
        return OwnJob(run_id=int(run), job_id=int(job))
    if not (runner := os.environ.get("RUNNER_NAME")):
        raise DeponeError("--own-job has no job id, and RUNNER_NAME is not set.", "Write it as RUN_ID:JOB_ID.")
    mine = [id for id, name in (await hosted.running_jobs(int(run))).items if name == runner]
    if len(mine) != 1:
        warn("This job could not be found in its run, so it counts as a check that is still running.")
        return None
    return OwnJob(run_id=int(run), job_id=mine[0])


async def commit(place: Place, ref: str | None) -> CommitGate:
    """The gate's view of CI on a ref that has no pull request."""
    async with session.connect(place) as hosted:
        snapshot, effective, _ = await release.of_commit(hosted, ref, None, lambda *_: asyncio.sleep(0))
    return gate_of(snapshot, effective)
