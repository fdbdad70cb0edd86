"""Records what people decide: about a result, and about exceptions to a rule."""

import json
import uuid
from pathlib import Path
from typing import Any, Literal

from depone.config.collect.in_force import governing
from depone.core import limits
from depone.core.change import Document
from depone.core.clock import now
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.evidence import Freshness
from depone.governance.rules.catalogue import RULES
from depone.ledger import store
from depone.packets.collect.stored import read_packet
from depone.policy import strict
from depone.policy import waivers as waiver_file
from depone.policy.frontmatter import spelt
from depone.policy.schema import Policy
from depone.policy.waivers import WAIVERS_PATH, Waiver
from depone.scans.rules import waiving
from depone.signing.models import Decision, Decisions, Waivers
from depone.system import files, lock
from depone.system.git import worktree
from depone.system.git.base import find_base
from depone.system.git.repository import Repository

_COMMIT = f"It counts once {WAIVERS_PATH} is merged into the base."


def decide(
    path: Path,
    decision: Literal["approve", "reject"],
    file: Path | None,
    reason: str,
    by: str | None,
    at_terminal: bool,
    corrects: int | None,
) -> Decisions:
    """Without a file, about the last check of the work tree as it is."""
    repo = Repository.find(path)
    if file and not read_packet(file).intact:
        raise DeponeError(f"{file} does not match its contentDigest, so it was edited.", "Name what Depone wrote.")
    bodies = (
        [files.read_text(file, limits.PACKET_BYTES)]
        if file
        else store.latest(repo.state_dir, "check", worktree.snapshot(repo), 1)
    )
    if not bodies:
        raise DeponeError("This tree has not been checked.", "Run `depone check`, or name a result's JSON file.")
    if corrects and all(entry.seq != corrects for entry in store.entries(repo.state_dir, "decision")):
        raise DeponeError(f"Entry {corrects} is no decision.", "See `depone decide list`.")
    result = json.loads(bodies[0])
    made = Decision(
        decision=decision,
        by=repo.person(by),
        at=now(),
        at_terminal=at_terminal,
        reason=redact(reason[: limits.TASK_TEXT]),
        subject=result["subject"],
        verdict=result["verdict"],
        evidence_digest=result["contentDigest"],
        policy_digest=result.get("policyDigest"),
        corrects=corrects,
    )
    store.append(
        repo.state_dir,
        kind="decision",
        subject=made.subject.tree or made.subject.sha or "",
        body=made.model_dump_json(),
        at=made.at,
    )
    return Decisions(decisions=decisions(path).decisions[-1:])


def decisions(path: Path) -> Decisions:
    """A decision is stale once its subject or its policy has moved on, or it has been corrected."""
    repo = Repository.find(path)
    made = [
        Decision.model_validate_json(one.body).model_copy(update={"entry": one.seq})
        for one in store.entries(repo.state_dir, "decision")
    ]
    pulls = {
        (one["subject"]["repo"], one["subject"].get("number")): one
        for one in map(json.loads, store.current(repo.state_dir, "pr"))
    }
    tree, corrected = worktree.snapshot(repo), {one.corrects for one in made}

    def freshness(one: Decision) -> Freshness:
        about = one.subject
        if one.entry in corrected or (about.tree and about.tree != tree):
            return "stale"
        if about.tree:
            try:
                base = find_base(repo, about.base_ref, repo.commit("HEAD"))
            except DeponeError:
                return "unknown"
            return "fresh" if governing(repo, base.tree, base.commit).digest == one.policy_digest else "stale"
        seen = pulls.get((about.repo, about.number))
        moved = seen and (seen["subject"].get("sha"), seen["policyDigest"]) != (about.sha, one.policy_digest)
        return "stale" if moved else "unknown"  # Only GitHub knows whether it has moved since.

    return Decisions(decisions=tuple(one.model_copy(update={"freshness": freshness(one)}) for one in made))


def request_waiver(path: Path, by: str | None, **given: Any) -> Waivers:
    repo, known = Repository.find(path), [rule.id for rule in RULES]
    if given["rule"] not in known:
        raise DeponeError(
            f"There is no rule '{given['rule']}'{strict.suggest(given['rule'], known) or '.'}", "See docs/rules.md."
        )
    given |= {name: redact(given[name]) for name in ("reason", "control")}
    given |= {"id": f"W-{uuid.uuid4().hex[:6]}", "requester": repo.person(by), "requested": now()[:10]}
    return _saved(repo, given["id"], given, "requested", "Another person approves it with `depone waiver approve`.")


def approve_waiver(path: Path, id: str, by: str | None) -> Waivers:
    repo = Repository.find(path)
    return _saved(repo, id, {"approver": repo.person(by)}, "active", _COMMIT)


def revoke_waiver(path: Path, id: str, by: str | None) -> Waivers:
    repo = Repository.find(path)
    return _saved(repo, id, {"revokedBy": repo.person(by)}, "revoked", _COMMIT)


def waivers(path: Path) -> Waivers:
    repo = Repository.find(path)
    found = waiving.standings(_read(repo), _policy(repo), now()[:10])
    return Waivers(
        message=f"Waivers in the work tree: {len(found):,}. Only those on the base count.", waivers=tuple(found)
    )


def _policy(repo: Repository) -> Policy:
    return governing(repo, worktree.snapshot(repo)).policy


def _read(repo: Repository) -> list[Waiver]:
    file = repo.root / WAIVERS_PATH
    found, problem = waiver_file.read(
        Document(path=WAIVERS_PATH, text=files.read_text(file, limits.PACKET_BYTES)) if file.exists() else None
    )
    if problem:
        raise DeponeError(f"{problem}.", "Correct the file.")
    return found


def _saved(repo: Repository, id: str, update: dict[str, Any], wanted: str, step: str) -> Waivers:
    """Nothing is written unless the waiver comes out in the wanted state."""
    policy = _policy(repo)
    with lock.exclusive(repo.state_dir):
        rows = {one.id.upper(): one.model_dump(exclude_none=True) for one in _read(repo)}
        if id.upper() not in rows and "id" not in update:
            raise DeponeError(f"There is no waiver {id}.", "See `depone waiver list`.")
        rows[id.upper()] = row = rows.get(id.upper(), {}) | update
        text = "waivers:\n" + "".join(
            "  - " + "    ".join(f"{key}: {spelt(value)}\n" for key, value in one.items()) for one in rows.values()
        )
        found, problem = waiver_file.read(Document(path="The waiver", text=text))
        standing = next((one for one in waiving.standings(found, policy, now()[:10]) if one.id == row["id"]), None)
        if standing is None or standing.state != wanted:
            raise DeponeError(
                f"The waiver is refused: {standing.why if standing else problem.rpartition('].')[2]}.",
                "See docs/governance.md.",
            )
        files.replace(repo.root / WAIVERS_PATH, text)
        store.append(repo.state_dir, kind="waiver", subject=standing.id, body=standing.model_dump_json(), at=now())
    return Waivers(
        message=f"{standing.id} is {'approved' if wanted == 'active' else wanted}. {step}", waivers=(standing,)
    )
