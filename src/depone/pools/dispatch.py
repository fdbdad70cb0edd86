"""Sends a job to a pool, and takes its reply for no more than a candidate."""

import hashlib
import math
import re
import time
from collections.abc import Callable
from contextlib import suppress

from depone.core import credentials, limits
from depone.core.errors import DeponeError
from depone.core.turn import Turn
from depone.guard.standing import covers
from depone.pools import scheduling, settings
from depone.pools.cnb import Cnb, Unavailable
from depone.pools.scheduling import Closed
from depone.pools.settings import Job, Pool
from depone.proposals.collect import generating
from depone.proposals.collect.generating import Generate, Made
from depone.system import stopping
from depone.system.git.repository import Repository, shown
from depone.system.git.worktree import spare_index

# A fenced block of the language `diff`. The groups are the fence and the patch.
_PATCH = re.compile(r"^(`{3,})diff\n(.*?)^\1[ \t]*$", re.S | re.M)


def generate(name: str, repo: Repository, base: str, job: Generate, locally: Callable[[str, str], Made]) -> Made:
    """Have a pool make one candidate. This is the entry point that a fan-out calls.

    A closed pool hands the same job to its fallback, whose result is judged the same way.
    """
    pool = settings.named(name)
    try:
        # This comes first, so that a closed pool falls back even with a job that could not be sent.
        scheduling.open_accounts(name, pool)
        text = _job_text(pool, repo, job)
        sent, reply = exchange(name, pool, text, base, min(job.seconds, pool.wait_seconds))
    except Closed as closed:
        return _fall_back(pool, closed, locally)
    if sent.void:
        return _void(sent, sent.void)
    tree = applied(repo, base, reply)
    if tree is None:
        return _void(sent, "it holds no patch that applies")
    finished = Turn(outcome="finished")
    if job.answer:
        answer = repo.document(tree, job.answer)
        if answer:
            return Made(finished, answer=answer.text.encode())
    return generating.changes(repo, job.tree, tree, finished)


def _fall_back(pool: Pool, closed: Closed, locally: Callable[[str, str], Made]) -> Made:
    if pool.fallback is None:
        return Made(Turn(outcome="failed", detail=f"The work waits: {closed}, and the pool has no fallback."))
    # A generator has just one field that is set: its kind, with an agent's name or a command.
    fields = pool.fallback.model_dump(exclude_none=True)
    kind = next(iter(fields))
    return locally(kind, fields[kind])


def _void(sent: Job, why: str) -> Made:
    """Record that a job's reply was of no use, and return the failed candidate."""
    settings.note(sent.model_copy(update={"void": why}))
    return Made(Turn(outcome="failed", detail=f"The pool's reply is void, an infrastructure failure: {why}."))


def exchange(
    name: str, pool: Pool, text: str, base: str, seconds: float, *, is_canary: bool = False
) -> tuple[Job, str]:
    """Post a text in a free window, and wait for the reply. Return the ended job, and the reply if one came.

    Raises Closed if the pool takes no job.
    """
    job = _wait_for_window(name, pool, base, seconds, is_canary)
    api = Cnb(pool, pool.accounts[job.account])
    mention = f"@{pool.author} depone run={job.run} tier={pool.tier} cpus={job.cores}"
    comment = f"{mention}\n\n{text}\n\nBegin your reply with this line: {_marker(job)} base={base}"
    reply = ""
    void = "no reply came in time"
    try:
        # A post whose answer is lost may have arrived, so it is never repeated.
        with suppress(Unavailable):
            api.post(job.window, comment)
        found = _wait_for_reply(api, pool, job)
        if found:
            reply, void = found
            cores = _cores_used(api)
            breach = scheduling.above_tier(pool, cores)
            if cores and breach:
                # The job is counted at what it really cost.
                job = job.model_copy(update={"cores": math.ceil(cores)})
                void = breach
    finally:
        # The end is noted even after an interrupt, which frees the window.
        job = _ended(job, reply, void)
        settings.note(job)
    return job, reply


def _cores_used(api: Cnb) -> float | None:
    try:
        return api.latest_cores()
    except Unavailable:
        return None  # The next job looks again before it is sent.


def _wait_for_window(name: str, pool: Pool, base: str, seconds: float, is_canary: bool) -> Job:
    """Return a new job in a window of its own. Raises Closed if none comes free in time."""
    deadline = time.time() + seconds
    while True:
        job = scheduling.reserve(name, pool, base, seconds, is_canary=is_canary)
        if job:
            return job
        if time.time() > deadline:
            raise Closed("no window came free")
        _pause(pool.poll_seconds)


def _wait_for_reply(api: Cnb, pool: Pool, job: Job) -> tuple[str, str] | None:
    """Poll for what `reply_to` returns, until the job's time is up."""
    while time.time() < job.until:
        _pause(min(pool.poll_seconds, job.until - time.time()))
        try:
            found = reply_to(api, pool, job)
        except Unavailable:
            continue
        if found:
            return found
    return None


def _ended(job: Job, reply: str, void: str) -> Job:
    """Return a job with how long it took, and either why it is void or the digest of its reply."""
    digest = None
    if not void:
        digest = digest_of(reply)
    return job.model_copy(update={"seconds": time.time() - job.began, "void": void or None, "reply": digest})


def digest_of(reply: str) -> str:
    return hashlib.sha256(reply.encode()).hexdigest()


def _marker(job: Job) -> str:
    """Return the words by which a reply is known to be about this job."""
    return f"depone-result run={job.run}"


def reply_to(api: Cnb, pool: Pool, job: Job) -> tuple[str, str] | None:
    """Return the agent's reply to a job, and why it is void, which is empty if it is not. None if there is no reply."""
    bodies = []
    for comment in api.comments(job.window):
        # Anybody else's comment is passed over.
        is_from_agent = comment.is_agent and comment.author.casefold() == pool.author.casefold()
        if is_from_agent and _marker(job) in comment.body:
            bodies.append(comment.body.replace("\r\n", "\n"))
    if not bodies:
        return None
    reply = bodies[0]
    if len(set(bodies)) > 1:
        return reply, "it came twice, and differently"
    if not re.search(rf"{_marker(job)} base={job.base}\b", reply):
        return reply, "it is about another base"
    return reply, ""


def applied(repo: Repository, base: str, reply: str) -> str | None:
    """Return the tree that a reply's patch makes of `base`, or None unless it holds just one patch, which applies."""
    blocks = _PATCH.findall(reply)
    if len(blocks) != 1:
        return None
    _, patch = blocks[0]
    with spare_index() as env:
        try:
            repo.run("read-tree", base, env=env)
            repo.run("apply", "--cached", "--whitespace=nowarn", "-", stdin=patch.encode("utf-8", "replace"), env=env)
            return repo.run("write-tree", env=env).decode().strip()
        except DeponeError:
            return None


def _job_text(pool: Pool, repo: Repository, job: Generate) -> str:
    """Return the text to post. Raises DeponeError if it is private, too long, or holds a credential."""
    if not _may_send(pool, repo):
        cause = f"{repo.name()} is taken to be private, so nothing of it was sent."
        raise DeponeError(cause, f"List it under publicRepositories in {settings.file()}, or set sendPrivate.")
    # The agent cannot see this clone, so the files in the job's scope go with it.
    scope = [pattern for pattern in job.standing["allow"] if not pattern.startswith("**/")]
    entries = [entry for entry in repo.entries(job.tree) if covers(scope, shown(entry.path))]
    parts = [job.prompt]
    for document in repo.documents(entries):
        parts.append(f"--- {document.path}\n{document.text}")
    parts.append("Reply with one patch for `git apply`, in a ```diff block.")
    text = "\n\n".join(parts)
    if len(text) > limits.FIELD_CHARACTERS:
        raise DeponeError(f"The job is over {limits.FIELD_CHARACTERS:,} characters.", "Narrow the blast radius.")
    found = credentials.find(text, unquoted=True)
    if found:
        cause = f"The job holds {found[0].what}, so it was not sent."
        raise DeponeError(cause, "Take it out of the spec and its files.")
    return text


def _may_send(pool: Pool, repo: Repository) -> bool:
    if pool.send_private:
        return True
    public = {name.casefold() for name in pool.public_repositories}
    return repo.name().casefold() in public


def _pause(seconds: float) -> None:
    """Sleep in short steps, so that the wait stops when Depone is told to."""
    deadline = time.monotonic() + seconds
    while True:
        left = deadline - time.monotonic()
        if left <= 0:
            return
        stopping.checkpoint()
        time.sleep(min(left, 0.1))
