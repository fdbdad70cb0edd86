"""Sends a job to a pool, and takes its reply for no more than a candidate."""

import hashlib
import re
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from depone.core import credentials, limits
from depone.core.errors import DeponeError
from depone.core.turn import Turn
from depone.fanout.collect import generating
from depone.fanout.collect.generating import Generate, Made
from depone.guard.standing import covers
from depone.pools import settings
from depone.pools.cnb import Cnb, Unavailable
from depone.pools.settings import CORES, JOBS_PER_ACCOUNT, Job, Pool
from depone.system import lock, stopping
from depone.system.git.repository import Repository, shown
from depone.system.git.worktree import spare_index

_PATCH = re.compile(r"^(`{3,})diff\n(.*?)^\1[ \t]*$", re.S | re.M)
_choosing = threading.Lock()


class Closed(Exception):
    """The pool takes no job now."""


def generate(name: str, repo: Repository, base: str, job: Generate, locally: Callable[[str, str], Made]) -> Made:
    """The entry point. A closed pool hands the same job to its fallback, whose result is judged the same way."""
    pool = settings.named(name)
    try:
        _open_accounts(name, pool)
        sent, reply = exchange(name, pool, _text(pool, repo, job), base, min(job.seconds, pool.wait_seconds))
    except Closed as closed:
        if pool.fallback:
            return locally(*next(iter(pool.fallback.model_dump(exclude_none=True).items())))
        return Made(Turn(outcome="failed", detail=f"The work waits: {closed}, and the pool has no fallback."))
    tree = None if sent.void else applied(repo, base, reply)
    if tree is None:
        settings.note(sent := sent.model_copy(update={"void": sent.void or "it holds no patch that applies"}))
        return Made(Turn(outcome="failed", detail=f"The pool's reply is void, an infrastructure failure: {sent.void}."))
    answer = repo.document(tree, job.answer) if job.answer else None
    done = Turn(outcome="finished")
    return Made(done, answer=answer.text.encode()) if answer else generating.changes(repo, job.tree, tree, done)


def exchange(name: str, pool: Pool, text: str, base: str, seconds: float) -> tuple[Job, str]:
    """Posts, and waits for the reply. A post whose answer is lost may have arrived, so it is never repeated."""
    until = time.time() + seconds
    while (job := _reserved(name, pool, base, seconds)) is None:
        if time.time() > until:
            raise Closed("no window came free")
        _pause(pool.poll_seconds)
    api, marker = Cnb(pool, pool.accounts[job.account]), f"depone-result run={job.run}"
    head = f"@{pool.author} depone run={job.run} tier={pool.tier} cpus={job.cores}"
    reply, void = "", "no reply came in time"
    try:
        with suppress(Unavailable):
            api.post(job.window, f"{head}\n\n{text}\n\nBegin your reply with this line: {marker} base={base}")
        while not reply and time.time() < job.until:
            _pause(min(pool.poll_seconds, job.until - time.time()))
            with suppress(Unavailable):
                reply, void = reply_to(api, pool, job) or ("", void)
    finally:
        digest = hashlib.sha256(reply.encode()).hexdigest() if reply and not void else None
        settings.note(
            job := job.model_copy(update={"seconds": time.time() - job.began, "void": void or None, "reply": digest})
        )
    return job, reply


def reply_to(api: Cnb, pool: Pool, job: Job) -> tuple[str, str] | None:
    """The agent's reply, and why it is void. Anybody else's comment is passed over."""
    marker = f"depone-result run={job.run}"
    own = (one for one in api.comments(job.window) if one.is_agent and one.author.casefold() == pool.author.casefold())
    bodies = list(dict.fromkeys(one.body.replace("\r\n", "\n") for one in own if marker in one.body))
    if not bodies:
        return None
    wrong_base = not re.search(rf"{marker} base={job.base}\b", bodies[0])
    return bodies[0], "it came twice, and differently" if bodies[1:] else "it is about another base" * wrong_base


def applied(repo: Repository, base: str, reply: str) -> str | None:
    if len(patches := _PATCH.findall(reply)) != 1:
        return None
    with spare_index() as env, suppress(DeponeError):
        repo.run("read-tree", base, env=env)
        repo.run(
            "apply", "--cached", "--whitespace=nowarn", "-", stdin=patches[0][1].encode("utf-8", "replace"), env=env
        )
        return repo.run("write-tree", env=env).decode().strip()
    return None


def _text(pool: Pool, repo: Repository, job: Generate) -> str:
    """The agent cannot see this clone, so the files in the job's scope go with it."""
    if not (pool.send_private or repo.name().casefold() in map(str.casefold, pool.public_repositories)):
        cause = f"{repo.name()} is taken to be private, so nothing of it was sent."
        raise DeponeError(cause, f"List it under publicRepositories in {settings.file()}, or set sendPrivate.")
    scope = [pattern for pattern in job.standing["allow"] if not pattern.startswith("**/")]
    documents = repo.documents([entry for entry in repo.entries(job.tree) if covers(scope, shown(entry.path))])
    shown_files = [f"--- {one.path}\n{one.text}" for one in documents]
    text = "\n\n".join([job.prompt, *shown_files, "Reply with one patch for `git apply`, in a ```diff block."])
    if len(text) > limits.FIELD_CHARACTERS:
        raise DeponeError(f"The job is over {limits.FIELD_CHARACTERS:,} characters.", "Narrow the blast radius.")
    if found := credentials.find(text, unquoted=True):
        raise DeponeError(
            f"The job holds {found[0].what}, so it was not sent.", "Take it out of the spec and its files."
        )
    return text


def _open_accounts(name: str, pool: Pool) -> list[str]:
    """Those that may take a job, the least busy first. It raises if waiting would not help."""
    if pool.is_off:
        raise Closed("the kill switch is on")
    known, moment = settings.jobs(name), time.time()

    def hours(since: float, account: str | None = None) -> float:
        chosen = (job for job in known if job.began > since and account in (None, job.account))
        return sum(job.cores * (job.seconds or min(moment, job.until) - job.began) for job in chosen) / 3600

    if pool.daily_hours is not None and hours(moment - 86_400) >= pool.daily_hours:
        raise Closed("the cost breaker has tripped")
    month = time.mktime((*time.localtime()[:2], 1, 0, 0, 0, 0, 0, -1))
    busy = {
        alias: sum(job.account == alias and job.seconds is None and job.until > moment for job in known)
        for alias, account in pool.accounts.items()
        if account.state == "active" and hours(month, alias) < account.quota_hours
    }
    if not busy:
        raise Closed("no active account has quota left")
    return sorted((alias for alias in busy if busy[alias] < JOBS_PER_ACCOUNT), key=busy.__getitem__)


def _reserved(name: str, pool: Pool, base: str, seconds: float) -> Job | None:
    """None while every window is taken."""
    with _choosing, lock.exclusive(settings.state_dir()):
        troubles, aliases = [], _open_accounts(name, pool)
        held = {
            (job.account, job.window) for job in settings.jobs(name) if job.seconds is None and job.until > time.time()
        }
        for alias in aliases:
            api = Cnb(pool, pool.accounts[alias])
            try:
                total, used = api.seconds()
                if used >= total:
                    raise Unavailable("no quota is left")
                for window in api.windows():
                    # The second look comes just before the post.
                    if (alias, window) not in held and api.is_free(window) and api.is_free(window):
                        times = {"began": time.time(), "until": time.time() + seconds}
                        job = Job(
                            run=uuid.uuid4().hex,
                            pool=name,
                            account=alias,
                            window=window,
                            base=base,
                            cores=CORES[pool.tier],
                            **times,
                        )
                        settings.note(job)
                        return job
            except Unavailable as trouble:
                troubles.append(f"{alias}: {trouble}")
        if aliases and len(troubles) == len(aliases):
            raise Closed("; ".join(troubles))
    return None


def _pause(seconds: float) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        stopping.checkpoint()
        time.sleep(min(left, 0.1))
