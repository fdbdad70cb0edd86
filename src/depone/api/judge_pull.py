"""Judges a pull request on GitHub, and records the result if this is a clone of its repository."""

import asyncio
import os
import re
import time
from collections.abc import Callable
from functools import partial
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
from depone.policy.load import Effective
from depone.pulls.collect.pull import collect
from depone.pulls.models.gate import CommitGate, PullAssessment
from depone.pulls.models.snapshots import Asked, PullSnapshot, UnreadPull
from depone.pulls.rules.commit import gate_of
from depone.pulls.rules.pull import assess_pull
from depone.system import files, sandbox, stopping
from depone.system.git.repository import Repository

# The owner and the name of a pull request's own branch, as `gh` takes them.
_HEAD_LABEL = re.compile(r"[\w-]+:(?!//|\d+/[^/]+/[^/]+/pull/)\S+")
_LONGEST_PAUSE = 60


class PrRequest(Place):
    pull: str = Field(description="The pull request's number or address.")
    standard: Standard = "basic"
    work_type: WorkType | None = None
    blocking_labels: tuple[str, ...] = Field(default=(), description="Labels that block, besides the policy's.")
    own_job: str | None = Field(default=None, description="RUN_ID:JOB_ID.")
    scan: bool = Field(default=True, description="Use the optional scanners that are installed.")
    run: bool = Field(default=False, description="Run the four-way check on its head, in the sandbox.")
    attestation: Path | None = Field(default=None, description="A signed check of its head.")
    sets_status: bool = Field(default=False, description="The verdict will replace Depone's commit status.")
    wait: float = Field(default=0, ge=0, description="Seconds to wait for checks that are running.")


async def pr(
    request: PrRequest,
    warn: Callable[[str], None],
    keep: Callable[[Saved], None] | None = None,
    progress: Callable[[str], None] = lambda _: None,
    beside: Beside | None = None,
) -> PullAssessment:
    """Return the assessment of a pull request. Raises DeponeError for bad input.

    `keep` is given the snapshot, to save it. `beside` is filled with what a view shows next to the assessment.
    """
    began = time.monotonic()
    place, number = await _target(request)
    if request.run:
        _require_sandbox()
    async with session.connect(place) as hosted:
        own_job = await _own_job(hosted, request.own_job, warn)
        asked = Asked(
            standard=request.standard,
            work_type=request.work_type,
            blocking_labels=request.blocking_labels,
            own_job=own_job,
            # A job of Depone's is asked for the verdict that its status only repeats.
            own_status=request.sets_status or request.own_job is not None,
            queue_commit=_queue_commit() if own_job else None,
        )
        snapshot, effective = await collect(hosted, number, asked, scan=request.scan)

    deadline = began + request.wait
    pause = 2
    while time.monotonic() < deadline and _has_running_checks(snapshot, effective):
        progress("Waiting for the checks that are running")
        await asyncio.sleep(min(pause, deadline - time.monotonic()))
        pause = min(2 * pause, _LONGEST_PAUSE)
        # Each look has a client of its own, and so its own time limit.
        async with session.connect(place) as hosted:
            snapshot, effective = await collect(hosted, number, asked, scan=request.scan)

    if request.attestation and isinstance(snapshot, PullSnapshot):
        async with session.connect(place) as hosted:
            snapshot = await _with_attestation(snapshot, request.attestation, hosted, effective)
    if request.run and isinstance(snapshot, PullSnapshot):
        snapshot = await _with_local_run(snapshot, place.path, progress)

    if keep:
        saved = seal(snapshot, effective, now())
        keep(saved)
        # Judging the saved form makes sure that its replay gives the same result.
        result = replay.judge(saved)
        assert isinstance(result, PullAssessment)
    else:
        result = assess_pull(snapshot, effective, now())

    beside = beside or Beside()
    clone = Repository.around(place.path)
    if clone and clone.name().casefold() == hosted.name.casefold():
        seconds = time.monotonic() - began
        beside.revision = recording.keep(clone.state_dir, result, snapshot, effective, seconds, warn)
    if beside.wanted:
        beside.exhibits = exhibits.of(snapshot, result, effective)
    return result


async def _target(request: PrRequest) -> tuple[Place, int]:
    """Return the place and the number of the pull request that a request names."""
    if not _HEAD_LABEL.fullmatch(request.pull):
        return session.target(request.pull, "pull", request)
    async with session.connect(request) as hosted:
        return request, await session.pull_from(hosted, request.pull)


def _queue_commit() -> str | None:
    """Return the commit that this job runs on, if the merge queue started it."""
    if os.environ.get("GITHUB_EVENT_NAME") != "merge_group":
        return None
    commit = os.environ.get("GITHUB_SHA", "")
    return commit if re.fullmatch(r"[0-9a-f]{40,64}", commit) else None


def _has_running_checks(snapshot: PullSnapshot | UnreadPull, effective: Effective) -> bool:
    """Return whether a check that counts is running, and nothing has failed yet."""
    gate = assess_pull(snapshot, effective, now()).gate
    if gate.conclusion != "pending":
        return False
    # A workflow that waits for a maintainer has a conclusion already.
    return any(
        check.state == "pending" and not check.optional and check.conclusion != "action_required"
        for check in gate.checks
    )


def _require_sandbox() -> None:
    obstacle = sandbox.obstacle()
    if obstacle:
        raise DeponeError(f"A pull request's code runs only in the sandbox, and {obstacle}.", sandbox.REMEDY)


async def _with_attestation(snapshot: PullSnapshot, file: Path, hosted: Hosted, effective: Effective) -> PullSnapshot:
    """Return the snapshot with what a signed check of its head says."""
    from depone.pulls.collect import attested
    from depone.signing.envelope import Envelope

    text = files.read_text(file, 2 * limits.PACKET_BYTES)
    envelope = Envelope.read(text, str(file))
    attestation = await attested.of(hosted, envelope, snapshot, effective)
    return snapshot.model_copy(update={"attested": attestation})


async def _with_local_run(snapshot: PullSnapshot, clone: Path, progress: Callable[[str], None]) -> PullSnapshot:
    """Run the four-way check on the pull request's head, and return the snapshot with its outcome."""
    from depone.pulls.collect import head

    outcome = await stopping.in_thread(partial(head.run, clone, snapshot, progress))
    return snapshot.model_copy(update={"local": outcome})


async def _own_job(hosted: Hosted, given: str | None, warn: Callable[[str], None]) -> OwnJob | None:
    """Return the Actions job that --own-job names, or None if it names none or the job is not found."""
    if given is None:
        return None
    if not re.fullmatch(r"[0-9]{1,18}:[0-9]{0,18}", given):
        raise DeponeError("--own-job does not name a job.", "Write it as RUN_ID:JOB_ID.")
    run_id, _, job_id = given.partition(":")
    if job_id:
        return OwnJob(run_id=int(run_id), job_id=int(job_id))

    # Where Actions gives no job id, the job is the one of that run which this runner is running.
    this_runner = os.environ.get("RUNNER_NAME")
    if not this_runner:
        raise DeponeError("--own-job has no job id, and RUNNER_NAME is not set.", "Write it as RUN_ID:JOB_ID.")
    running = await hosted.running_jobs(int(run_id))
    jobs_here = [job for job, runner in running.items if runner == this_runner]
    if len(jobs_here) != 1:
        warn("This job could not be found in its run, so it counts as a check that is still running.")
        return None
    return OwnJob(run_id=int(run_id), job_id=jobs_here[0])


async def commit(place: Place, ref: str | None) -> CommitGate:
    """Return the gate's view of CI on a ref that has no pull request."""
    async with session.connect(place) as hosted:
        snapshot, effective, _ = await release.of_commit(hosted, ref, None, _collect_nothing_more)
    return gate_of(snapshot, effective)


async def _collect_nothing_more(*_: object) -> None:
    """Stand in for the further requests of a release, which the gate does not need."""
