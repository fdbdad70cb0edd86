"""Makes keys, signs evidence, policies and checkpoints, and verifies what was signed."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from depone.core import limits
from depone.core.base import Value
from depone.core.change import Document
from depone.core.choices import Stage
from depone.core.clock import now
from depone.core.digest import digest
from depone.core.errors import DeponeError
from depone.ledger import audit
from depone.ledger.models import Checkpoint, LedgerReport
from depone.packets.collect.stored import read_packet
from depone.packets.models.stored import StoredSubject
from depone.policy import strict
from depone.policy.load import load
from depone.policy.schema import Role, Signer, Trust, day
from depone.signing import envelope, keys
from depone.signing.envelope import Envelope
from depone.signing.models import Signature, SignedEvidence, SignedPolicy
from depone.signing.trust import vouching
from depone.system import files
from depone.system.git.repository import Repository

# A bundle holds a whole packet in Base64, and its signatures.
_BUNDLE_BYTES = 2 * limits.PACKET_BYTES
_SHORTEST_COMMIT_PREFIX = 7


class VerifyRequest(Value):
    bundle: Path
    key: Path | None = None
    trust: Path | None = None
    commit: str | None = None
    stage: Stage | None = None
    provenance: Path | None = None


def keygen(file: Path) -> Path:
    """Write a new private key to `file`, and return the file of its public key. Raises DeponeError if either exists.

    Inside a work tree, Git is first told to ignore both, so that no check or commit takes them in.
    """
    public_file = file.with_name(f"{file.name}.pub")
    for path in (file, public_file):
        if os.path.lexists(path):
            raise DeponeError(f"{path} already exists, and a key is never overwritten.", "Name a new file.")
    if not file.parent.is_dir():
        raise DeponeError(f"The folder {file.parent} does not exist.", "Create it, or name another --output.")
    repo = Repository.around(file.parent)
    if repo:
        _keep_out_of_git(repo, file)
    private_key, public_key = keys.generate()
    _create(file, private_key, mode=0o600)
    _create(public_file, public_key, mode=0o644)
    return public_file


def _keep_out_of_git(repo: Repository, key: Path) -> None:
    """List a key's two files in `info/exclude`. Raises DeponeError if Git would take the private one even so."""
    path = (key.parent.resolve() / key.name).relative_to(repo.root.resolve()).as_posix()
    pattern = "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)
    if pattern.isprintable():
        exclude_file = repo.common_dir / "info/exclude"
        exclude_file.parent.mkdir(exist_ok=True)
        with exclude_file.open("ab") as stream:
            stream.write(os.fsencode(f"\n{pattern}\n{pattern}.pub\n"))
    # A `.gitignore` overrules that list, and a tracked file is never ignored.
    if not repo.ask("check-ignore", "--", f"./{path}"):
        raise DeponeError(f"Git would not ignore {key}, so no key was made.", "Name a file outside the repository.")


def _create(file: Path, data: bytes, *, mode: int) -> None:
    """Write a file that must not exist yet. It has its mode from the start, so a private key is never exposed."""
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    with os.fdopen(descriptor, "wb") as stream:
        stream.write(data)


def sign(file: Path, key: Path, stage: Stage, provenance: Path | None) -> str:
    """Return the signed bundle of a result in JSON. A file that is a bundle already gets one more signature.

    Raises DeponeError if the result was edited, or reuses test results without the policy's leave.
    """
    text = files.read_text(file, _BUNDLE_BYTES)
    data = files.read_json(file, _BUNDLE_BYTES, "Name a result in JSON: `depone check --format json`.")
    if isinstance(data, dict) and "dsseEnvelope" in data:
        return _signed(Envelope.read(text, str(file)), key)
    packet = read_packet(file)
    if not packet.intact:
        raise DeponeError(f"{file} does not match its contentDigest, so it was edited.", "Sign what Depone wrote.")
    reuses = [item.provenance.reused_tests for item in packet.evidence]
    if any(reuse and not reuse.may_be_signed for reuse in reuses):
        raise DeponeError(
            f"{file} rests on test results that were reused from an earlier tree.",
            "Sign the result of `depone check --fresh`, or allow reuse with `tests.reuse: true` in the policy.",
        )
    provenance_digest = None
    if provenance:
        provenance_digest = _provenance_digest(provenance)
    statement = SignedEvidence(
        signed_at=now(),
        stage=stage,
        repository=packet.subject.repo,
        commit=packet.subject.sha,
        tree=packet.subject.tree,
        policy_digest=packet.policy_digest,
        tool_version=packet.generator_version,
        collected_at=data["collectedAt"],
        canonical_sha256=digest(data),
        provenance=provenance_digest,
        result=data,
    )
    subjects = _signed_subjects(file, packet.subject)
    return _signed(Envelope.around(envelope.EVIDENCE, subjects, statement.model_dump(mode="json")), key)


def _signed_subjects(file: Path, judged: StoredSubject) -> list[tuple[str, dict[str, str]]]:
    """Return the names and digests of what a signed result is about: its file, and the commit and tree it judged."""
    subjects = [(file.name, {"sha256": _sha256(file)})]
    git_digests = {}
    if judged.sha:
        git_digests["gitCommit"] = judged.sha
    if judged.tree:
        git_digests["gitTree"] = judged.tree
    if git_digests:
        subjects.append((judged.repo, git_digests))
    return subjects


def _provenance_digest(file: Path) -> str:
    """Return the digest by which a SLSA provenance is linked. Verifying it is the job of its builder's tool."""
    data = files.read_json(file, limits.PACKET_BYTES, "Name a SLSA provenance.")
    if not _looks_like_provenance(data):
        raise DeponeError(f"{file} is no SLSA provenance.", "Name the statement, its envelope or its bundle.")
    return _sha256(file)


def _looks_like_provenance(data: Any) -> bool:
    """Return whether parsed JSON is a bundle, an envelope or a SLSA statement."""
    if not isinstance(data, dict):
        return False
    if "dsseEnvelope" in data or "payload" in data:
        return True
    return "slsa.dev" in str(data.get("predicateType"))


def pack(file: Path, key: Path, name: str, version: int, expires: str) -> str:
    """Return the signed bundle of a policy. Raises DeponeError if it is invalid, extends another or has expired."""
    text = files.read_text(file, limits.POLICY_BYTES)
    effective = load(Document(path=str(file), text=text))
    remedy = "Correct it; `depone policy validate FILE` lists every error."
    if effective.problems:
        raise DeponeError(f"{effective.problems[0]}.", remedy)
    if effective.policy.extends:
        raise DeponeError("A bundle cannot extend another.", remedy)
    today = now()[:10]
    if _day(expires, "--expires") < today:
        raise DeponeError(f"{expires} is past.", "Give a day to come.")
    statement = SignedPolicy(signed_at=now(), name=name, version=version, expires=expires, policy=text)
    subjects = [(name, {"sha256": _sha256(file)})]
    return _signed(Envelope.around(envelope.POLICY, subjects, statement.model_dump()), key)


def verify(request: VerifyRequest) -> Signature:
    """Return whether trusted keys signed a bundle, and it is about the commit, stage and provenance in the request."""
    bundle = Envelope.read(files.read_text(request.bundle, _BUNDLE_BYTES), str(request.bundle))
    kind, statement = bundle.content
    role = _role_needed(kind, statement)
    signers, signature_problem = vouching(bundle, _trust(request.key, request.trust), role, now())
    mismatches = _mismatches(request, statement, role)
    if signature_problem:
        return Signature(ok=False, message=f"Not verified: {signature_problem}.")
    if mismatches:
        return Signature(ok=False, message=f"Not verified: {mismatches[0]}.")
    return Signature(
        ok=True,
        message=f"Verified: signed by {', '.join(signers)}.",
        signers=tuple(signers),
        kind=role,
        verdict=statement.get("result", {}).get("verdict"),
        signed_at=statement.get("signedAt"),
        repository=statement.get("repository"),
        commit=statement.get("commit"),
        tree=statement.get("tree"),
        policy_digest=statement.get("policyDigest"),
    )


def _role_needed(kind: str, statement: dict[str, Any]) -> str:
    """Return the role that a signer of this statement must have. Nobody has that of an unknown kind."""
    if kind == envelope.EVIDENCE:
        return str(statement.get("stage"))
    if kind == envelope.POLICY:
        return "policy"
    if kind == envelope.CHECKPOINT:
        return "ledger"
    return ""


def _mismatches(request: VerifyRequest, statement: dict[str, Any], role: str) -> list[str]:
    """Return each way in which a signed statement is not the one that the request expects."""
    mismatches = []
    if request.commit is not None:
        mismatch = _commit_mismatch(request.commit, statement)
        if mismatch:
            mismatches.append(mismatch)
    if request.stage and request.stage != role:
        mismatches.append(f"it is {role} evidence")
    if request.provenance and _sha256(request.provenance) != statement.get("provenance"):
        mismatches.append("it does not link that provenance")
    return mismatches


def _commit_mismatch(typed: str, statement: dict[str, Any]) -> str:
    """Return why a statement is not about the commit that a user named, or an empty string if it is."""
    signed_commit = statement.get("commit") or ""
    name = typed.strip()
    # An id needs no repository. A very short one would match too many commits.
    is_id = re.fullmatch(rf"[0-9a-fA-F]{{{_SHORTEST_COMMIT_PREFIX},}}", name) is not None
    if is_id and signed_commit.startswith(name.lower()):
        return ""
    repo = Repository.around(Path())
    named_commit = repo.commit(name) if repo and name else None
    if named_commit is None and not is_id:
        return f"`{name}` names no commit here"
    if signed_commit:
        if named_commit == signed_commit:
            return ""
        return f"it is about the commit {signed_commit}"
    if repo and named_commit and statement.get("tree"):
        # The work was checked before it was committed.
        if repo.tree(named_commit) == statement["tree"]:
            return ""
        return f"it is about uncommitted work, whose files differ from those of {name}"
    return "it is about no commit"


def checkpoint(path: Path, key: Path) -> str:
    """Return a signed bundle of the ledger's length and last hash. Raises DeponeError if it is empty or damaged."""
    repo = Repository.find(path)
    report = audit.verify(repo.state_dir)
    if not report.ok or not report.head:
        raise DeponeError("The ledger is empty or damaged, so it was not signed.", "See `depone ledger verify`.")
    statement = Checkpoint(signed_at=now(), entries=report.entries, hash=report.head)
    subjects = [(repo.name(), {"sha256": report.head})]
    return _signed(Envelope.around(envelope.CHECKPOINT, subjects, statement.model_dump()), key)


def verify_ledger(path: Path, bundle: Path | None, key: Path | None, trust: Path | None) -> LedgerReport:
    """Return whether the ledger's chain is whole and, with a `bundle`, whether it leads through that checkpoint."""
    if not bundle:
        if key or trust:
            raise DeponeError("A key verifies a checkpoint.", "Add --checkpoint BUNDLE.")
        return audit.verify(Repository.find(path).state_dir)
    signature = verify(VerifyRequest(bundle=bundle, key=key, trust=trust))
    if signature.kind != "ledger":
        problem = "It is no checkpoint." if signature.ok else signature.message
        return LedgerReport(ok=False, message="The checkpoint does not count.", entries=0, problems=(problem,))
    _, statement = Envelope.read(files.read_text(bundle, limits.PACKET_BYTES), "").content
    signed = Checkpoint.model_validate(statement)
    return audit.verify(Repository.find(path).state_dir, signed)


def prune_ledger(path: Path, before: str | None, entries: list[int], reason: str) -> LedgerReport:
    """Drop the bodies of the numbered entries and of those `before` a day, and return the state of the ledger."""
    if not before and not entries:
        raise DeponeError("Nothing is chosen.", "Give --before YYYY-MM-DD, or --entry NUMBER.")
    state_dir = Repository.find(path).state_dir
    if before:
        before = _day(before, "--before")
    dropped = audit.prune(state_dir, before, entries, reason, now())
    report = audit.verify(state_dir)
    return report.model_copy(update={"message": f"Bodies dropped: {dropped:,}. {report.message}"})


def export_ledger(path: Path) -> Iterator[str]:
    return audit.export(Repository.find(path).state_dir)


def _day(text: str, flag: str) -> str:
    """Return the day that was given for a flag. Raises DeponeError if it is none."""
    try:
        return day(text)
    except ValueError as error:
        raise DeponeError(f"{flag} {error}.", "Correct it.") from None


def _signed(unsigned: Envelope, key: Path) -> str:
    """Return the text of the bundle, with a signature by the private key in the file `key`."""
    private_key = keys.private(files.read_text(key, limits.POLICY_BYTES), str(key))
    return unsigned.signed(private_key).text()


def _trust(key: Path | None, trust: Path | None) -> Trust:
    """Return who is trusted: one key for every role, or a trust file's signers. Raises DeponeError for both or none."""
    if key and not trust:
        text = files.read_text(key, limits.POLICY_BYTES)
        # This refuses a file that is no public key, and names the file in doing so.
        keys.public(text, str(key))
        signer = Signer.model_construct(name=key.name, key=text, roles=list(get_args(Role)))
        return Trust(signers=[signer])
    if trust and not key:
        document = Document(path=str(trust), text=files.read_text(trust, limits.POLICY_BYTES))
        return strict.demand(document, Trust, "docs/signing.md shows a trust file.")
    raise DeponeError("Exactly one source of trust is needed.", "Give --key KEY.pub or --trust FILE.")


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
