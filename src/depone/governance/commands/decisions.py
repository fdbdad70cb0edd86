"""Records what people decide: about a result, and about exceptions to a rule."""

import json
import uuid
from collections.abc import Iterable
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
from depone.signing.models import Decision, Decisions, Waivers, WaiverStanding
from depone.system import files, lock
from depone.system.git import worktree
from depone.system.git.base import find_base
from depone.system.git.repository import Repository

_MERGE_IT = f"It counts once {WAIVERS_PATH} is merged into the base."


def decide(
    path: Path,
    decision: Literal["approve", "reject"],
    file: Path | None,
    reason: str,
    by: str | None,
    at_terminal: bool,
    corrects: int | None,
) -> Decisions:
    """Record a decision on the result in `file`, or else on the last check of the work tree as it is, and return it.

    `corrects` is the ledger's number of an earlier decision that this one replaces.
    """
    repo = Repository.find(path)
    result_json = _result_to_decide_on(repo, file)
    if corrects and not _is_decision(repo, corrects):
        raise DeponeError(f"Entry {corrects} is no decision.", "See `depone decide list`.")
    result = json.loads(result_json)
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
    subject = made.subject.tree or made.subject.sha or ""
    store.append(repo.state_dir, kind="decision", subject=subject, body=made.model_dump_json(), at=made.at)
    # Reading it back gives it its number and its freshness.
    return Decisions(decisions=decisions(path).decisions[-1:])


def _result_to_decide_on(repo: Repository, file: Path | None) -> str:
    """Return the JSON of a result. Raises DeponeError if the file was edited, or the work tree was never checked."""
    if file:
        if not read_packet(file).intact:
            raise DeponeError(f"{file} does not match its contentDigest, so it was edited.", "Name what Depone wrote.")
        return files.read_text(file, limits.PACKET_BYTES)
    checks = store.latest(repo.state_dir, "check", worktree.snapshot(repo), 1)
    if not checks:
        raise DeponeError("This tree has not been checked.", "Run `depone check`, or name a result's JSON file.")
    return checks[0]


def _is_decision(repo: Repository, number: int) -> bool:
    return any(entry.seq == number for entry in store.entries(repo.state_dir, "decision"))


def decisions(path: Path) -> Decisions:
    """Return every decision. One is stale once its subject or its policy has moved on, or it has been corrected."""
    repo = Repository.find(path)
    stored = []
    for entry in store.entries(repo.state_dir, "decision"):
        decision = Decision.model_validate_json(entry.body)
        stored.append(decision.model_copy(update={"entry": entry.seq}))
    pulls = _last_pull_assessments(repo)
    work_tree = worktree.snapshot(repo)
    corrected = {decision.corrects for decision in stored}

    judged = []
    for decision in stored:
        freshness: Freshness
        if decision.entry in corrected:
            freshness = "stale"
        elif decision.subject.tree:
            freshness = _freshness_of_local(repo, decision, work_tree)
        else:
            freshness = _freshness_of_remote(decision, pulls)
        judged.append(decision.model_copy(update={"freshness": freshness}))
    return Decisions(decisions=tuple(judged))


def _last_pull_assessments(repo: Repository) -> dict[tuple[str, int | None], Any]:
    """Return the ledger's last assessment of each pull request as parsed JSON, by repository and number."""
    assessments = {}
    for body in store.current(repo.state_dir, "pr"):
        assessment = json.loads(body)
        subject = assessment["subject"]
        assessments[subject["repo"], subject.get("number")] = assessment
    return assessments


def _freshness_of_local(repo: Repository, decision: Decision, work_tree: str) -> Freshness:
    """Return whether a decision on a local change is about the work tree, under the policy that its base has today."""
    if decision.subject.tree != work_tree:
        return "stale"
    try:
        base = find_base(repo, decision.subject.base_ref, repo.commit("HEAD"))
    except DeponeError:
        return "unknown"
    if governing(repo, base.tree, base.commit).digest != decision.policy_digest:
        return "stale"
    return "fresh"


def _freshness_of_remote(decision: Decision, pulls: dict[tuple[str, int | None], Any]) -> Freshness:
    """Return "stale" if a pull request was last assessed at another head or policy than the decision's.

    It is never "fresh", because only GitHub knows whether it has moved since.
    """
    last = pulls.get((decision.subject.repo, decision.subject.number))
    if last is None:
        return "unknown"
    if last["subject"].get("sha") != decision.subject.sha or last["policyDigest"] != decision.policy_digest:
        return "stale"
    return "unknown"


def request_waiver(path: Path, by: str | None, **given: Any) -> Waivers:
    """Add a waiver with the `given` fields to the work tree's file. Raises DeponeError if it is not allowed."""
    repo = Repository.find(path)
    known_rules = [rule.id for rule in RULES]
    if given["rule"] not in known_rules:
        ending = strict.suggest(given["rule"], known_rules) or "."
        raise DeponeError(f"There is no rule '{given['rule']}'{ending}", "See docs/rules.md.")
    waiver_id = f"W-{uuid.uuid4().hex[:6]}"
    fields = {
        **given,
        "reason": redact(given["reason"]),
        "control": redact(given["control"]),
        "id": waiver_id,
        "requester": repo.person(by),
        "requested": _today(),
    }
    waiver = _save_waiver(repo, waiver_id, fields, expected_state="requested")
    message = f"{waiver.id} is requested. Another person approves it with `depone waiver approve`."
    return Waivers(message=message, waivers=(waiver,))


def approve_waiver(path: Path, id: str, by: str | None) -> Waivers:
    repo = Repository.find(path)
    waiver = _save_waiver(repo, id, {"approver": repo.person(by)}, expected_state="active")
    return Waivers(message=f"{waiver.id} is approved. {_MERGE_IT}", waivers=(waiver,))


def revoke_waiver(path: Path, id: str, by: str | None) -> Waivers:
    repo = Repository.find(path)
    waiver = _save_waiver(repo, id, {"revokedBy": repo.person(by)}, expected_state="revoked")
    return Waivers(message=f"{waiver.id} is revoked. {_MERGE_IT}", waivers=(waiver,))


def waivers(path: Path) -> Waivers:
    """Return the work tree's waivers, each with its state today."""
    repo = Repository.find(path)
    standings = waiving.standings(_read_waivers(repo), _work_tree_policy(repo), _today())
    message = f"Waivers in the work tree: {len(standings):,}. Only those on the base count."
    return Waivers(message=message, waivers=tuple(standings))


def _today() -> str:
    return now()[:10]


def _work_tree_policy(repo: Repository) -> Policy:
    return governing(repo, worktree.snapshot(repo)).policy


def _read_waivers(repo: Repository) -> list[Waiver]:
    """Return the waivers in the work tree's file. Raises DeponeError if it is invalid."""
    file = repo.root / WAIVERS_PATH
    document = None
    if file.exists():
        document = Document(path=WAIVERS_PATH, text=files.read_text(file, limits.PACKET_BYTES))
    listed, problem = waiver_file.read(document)
    if problem:
        raise DeponeError(f"{problem}.", "Correct the file.")
    return listed


def _save_waiver(repo: Repository, id: str, update: dict[str, Any], *, expected_state: str) -> WaiverStanding:
    """Set fields of a waiver in the file and the ledger, and return it. An `update` that has an id may add one.

    Raises DeponeError, and writes nothing, unless the waiver comes out in the expected state.
    """
    policy = _work_tree_policy(repo)
    key = id.upper()
    with lock.exclusive(repo.state_dir):
        rows = {waiver.id.upper(): waiver.model_dump(exclude_none=True) for waiver in _read_waivers(repo)}
        if key not in rows and "id" not in update:
            raise DeponeError(f"There is no waiver {id}.", "See `depone waiver list`.")
        rows[key] = rows.get(key, {}) | update
        text = _as_yaml(rows.values())
        # The new text is read back, so that the waiver is judged just as a check will judge it.
        standing = _standing_in(text, rows[key]["id"], policy)
        if standing.state != expected_state:
            raise _refusal(standing.why)
        files.replace(repo.root / WAIVERS_PATH, text)
        store.append(repo.state_dir, kind="waiver", subject=standing.id, body=standing.model_dump_json(), at=now())
    return standing


def _as_yaml(rows: Iterable[dict[str, Any]]) -> str:
    """Return the text of a waivers file."""
    text = "waivers:\n"
    for row in rows:
        lines = [f"{key}: {spelt(value)}\n" for key, value in row.items()]
        text += "  - " + "    ".join(lines)
    return text


def _standing_in(text: str, id: str, policy: Policy) -> WaiverStanding:
    """Return how one waiver in the text of a waivers file stands. Raises DeponeError if the text is invalid."""
    listed, problem = waiver_file.read(Document(path="The waiver", text=text))
    for standing in waiving.standings(listed, policy, _today()):
        if standing.id == id:
            return standing
    # The problem starts with a place in a file that was never written, such as `waivers[3].`
    raise _refusal(problem.rpartition("].")[2])


def _refusal(why: str) -> DeponeError:
    return DeponeError(f"The waiver is refused: {why}.", "See docs/governance.md.")
