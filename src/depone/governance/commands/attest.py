"""Makes keys, signs evidence, policies and checkpoints, and verifies what was signed."""

import hashlib
import os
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
from depone.policy import strict
from depone.policy.load import load
from depone.policy.schema import Role, Signer, Trust, day
from depone.signing import envelope, keys
from depone.signing.envelope import Envelope
from depone.signing.models import Signature, SignedEvidence, SignedPolicy
from depone.signing.trust import vouching
from depone.system import files
from depone.system.git.repository import Repository


class VerifyRequest(Value):
    bundle: Path
    key: Path | None = None
    trust: Path | None = None
    commit: str | None = None
    stage: Stage | None = None
    provenance: Path | None = None


def keygen(file: Path) -> Path:
    """Gives the public key's file."""
    public_file = file.with_name(f"{file.name}.pub")
    if taken := next((one for one in (file, public_file) if os.path.lexists(one)), None):
        raise DeponeError(f"{taken} already exists, and a key is never overwritten.", "Name a new file.")
    for one, data, mode in zip((file, public_file), keys.generate(), (0o600, 0o644), strict=True):
        with os.fdopen(os.open(one, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
            stream.write(data)
    return public_file


def sign(file: Path, key: Path, stage: Stage, provenance: Path | None) -> str:
    """A file that is a bundle already gets one more signature."""
    text = files.read_text(file, 2 * limits.PACKET_BYTES)
    data = files.read_json(file, 2 * limits.PACKET_BYTES, "Name a result in JSON: `depone check --format json`.")
    if isinstance(data, dict) and "dsseEnvelope" in data:
        return _signed(Envelope.read(text, str(file)), key)
    packet = read_packet(file)
    if not packet.intact:
        raise DeponeError(f"{file} does not match its contentDigest, so it was edited.", "Sign what Depone wrote.")
    about = packet.subject
    signed = SignedEvidence(
        signed_at=now(),
        stage=stage,
        repository=about.repo,
        commit=about.sha,
        tree=about.tree,
        policy_digest=packet.policy_digest,
        tool_version=packet.generator_version,
        collected_at=data["collectedAt"],
        canonical_sha256=digest(data),
        provenance=provenance and _provenance(provenance),
        result=data,
    )
    in_git = {name: sha for name, sha in (("gitCommit", about.sha), ("gitTree", about.tree)) if sha}
    subjects = [(file.name, {"sha256": _sha256(file)}), *[(about.repo, in_git)] * bool(in_git)]
    return _signed(Envelope.around(envelope.EVIDENCE, subjects, signed.model_dump(mode="json")), key)


def pack(file: Path, key: Path, name: str, version: int, expires: str) -> str:
    text = files.read_text(file, limits.POLICY_BYTES)
    effective = load(Document(path=str(file), text=text))
    if effective.problems or effective.policy.extends:
        cause = str(effective.problems[0]) if effective.problems else "A bundle cannot extend another"
        raise DeponeError(f"{cause}.", "Correct it; `depone policy validate FILE` lists every error.")
    if _day(expires, "--expires") < now()[:10]:
        raise DeponeError(f"{expires} is past.", "Give a day to come.")
    signed = SignedPolicy(signed_at=now(), name=name, version=version, expires=expires, policy=text)
    return _signed(Envelope.around(envelope.POLICY, [(name, {"sha256": _sha256(file)})], signed.model_dump()), key)


def verify(request: VerifyRequest) -> Signature:
    held = Envelope.read(files.read_text(request.bundle, 2 * limits.PACKET_BYTES), str(request.bundle))
    kind, said = held.content
    role = {envelope.EVIDENCE: str(said.get("stage")), envelope.POLICY: "policy", envelope.CHECKPOINT: "ledger"}.get(
        kind, ""
    )
    signers, problem = vouching(held, _trust(request.key, request.trust), role, now())
    commit, wanted = said.get("commit") or "", (request.commit or "").strip().lower()
    objections = {
        problem: problem,
        f"it is about {f'the commit {commit}' if commit else 'no commit'}": request.commit is not None
        and not (len(wanted) >= 7 and commit.startswith(wanted)),
        f"it is {role} evidence": request.stage and request.stage != role,
        "it does not link that provenance": request.provenance
        and _sha256(request.provenance) != said.get("provenance"),
    }
    if why := next((words for words, holds in objections.items() if holds), ""):
        return Signature(ok=False, message=f"Not verified: {why}.")
    fields: dict[str, Any] = {
        key: said.get(key) for key in ("signedAt", "repository", "commit", "tree", "policyDigest")
    }
    verdict, message = said.get("result", {}).get("verdict"), f"Verified: signed by {', '.join(signers)}."
    return Signature(ok=True, message=message, signers=tuple(signers), kind=role, verdict=verdict, **fields)


def checkpoint(path: Path, key: Path) -> str:
    repo = Repository.find(path)
    report = audit.verify(repo.state_dir)
    if not (report.ok and report.head):
        raise DeponeError("The ledger is empty or damaged, so it was not signed.", "See `depone ledger verify`.")
    signed = Checkpoint(signed_at=now(), entries=report.entries, hash=report.head)
    return _signed(
        Envelope.around(envelope.CHECKPOINT, [(repo.name(), {"sha256": report.head})], signed.model_dump()), key
    )


def verify_ledger(path: Path, bundle: Path | None, key: Path | None, trust: Path | None) -> LedgerReport:
    signed = None
    if bundle:
        found = verify(VerifyRequest(bundle=bundle, key=key, trust=trust))
        if found.kind != "ledger":
            problem = found.message if not found.ok else "It is no checkpoint."
            return LedgerReport(ok=False, message="The checkpoint does not count.", entries=0, problems=(problem,))
        signed = Checkpoint.model_validate(Envelope.read(files.read_text(bundle, limits.PACKET_BYTES), "").content[1])
    elif key or trust:
        raise DeponeError("A key verifies a checkpoint.", "Add --checkpoint BUNDLE.")
    return audit.verify(Repository.find(path).state_dir, signed)


def prune_ledger(path: Path, before: str | None, entries: list[int], reason: str) -> LedgerReport:
    if not (before or entries):
        raise DeponeError("Nothing is chosen.", "Give --before YYYY-MM-DD, or --entry NUMBER.")
    state_dir = Repository.find(path).state_dir
    dropped = audit.prune(state_dir, before and _day(before, "--before"), entries, reason, now())
    report = audit.verify(state_dir)
    return report.model_copy(update={"message": f"Bodies dropped: {dropped:,}. {report.message}"})


def _day(text: str, flag: str) -> str:
    try:
        return day(text)
    except ValueError as error:
        raise DeponeError(f"{flag} {error}.", "Correct it.") from None


def _signed(held: Envelope, key: Path) -> str:
    return held.signed(keys.private(files.read_text(key, limits.POLICY_BYTES), str(key))).text()


def _trust(key: Path | None, trust: Path | None) -> Trust:
    if key and not trust:
        keys.public(text := files.read_text(key, limits.POLICY_BYTES), str(key))
        return Trust(signers=[Signer.model_construct(name=key.name, key=text, roles=list(get_args(Role)))])
    if trust and not key:
        document = Document(path=str(trust), text=files.read_text(trust, limits.POLICY_BYTES))
        return strict.demand(document, Trust, "docs/signing.md shows a trust file.")
    raise DeponeError("Exactly one source of trust is needed.", "Give --key KEY.pub or --trust FILE.")


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _provenance(file: Path) -> str:
    """It is linked, and not verified: that is its builder's tool's job."""
    data = files.read_json(file, limits.PACKET_BYTES, "Name a SLSA provenance.")
    if not (
        isinstance(data, dict)
        and ({"dsseEnvelope", "payload"} & data.keys() or "slsa.dev" in str(data.get("predicateType")))
    ):
        raise DeponeError(f"{file} is no SLSA provenance.", "Name the statement, its envelope or its bundle.")
    return _sha256(file)


def export_ledger(path: Path) -> Iterator[str]:
    return audit.export(Repository.find(path).state_dir)
