"""Finds the organisation's policies that bind a repository: the managed one, and the bundles that are extended."""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from depone.core import limits
from depone.core.change import Document
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.policy.load import Effective
from depone.policy.models import Floor
from depone.policy.schema import Extends, Trust
from depone.signing.models import SignedPolicy
from depone.system import files

# Returns the text of a file beside a policy, or None if it cannot be read.
ReadBeside = Callable[[str], str | None]
# github:OWNER/NAME/PATH, with an optional @REF.
_ON_GITHUB = re.compile(r"github:(?P<repo>[\w.-]+/[\w.-]+)/(?P<path>[^@]+)(?:@(?P<ref>.+))?")
_NO_BUNDLE = "it is no policy bundle"


@dataclass(frozen=True)
class _Opened:
    # The bundle, if it is rightly signed, even where it cannot serve.
    bundle: SignedPolicy | None
    # Why it cannot serve, or "" if it can.
    problem: str = ""

    @property
    def usable(self) -> SignedPolicy | None:
        return None if self.problem else self.bundle


def is_beside(source: str) -> bool:
    """Return whether a bundle's source is a path relative to the policy that names it."""
    return not source.startswith(("github:", "~")) and not os.path.isabs(source)


def managed_floors(managed: Effective, *, fetch: bool) -> list[Floor]:
    """Return the bundle that the managed file extends, then that file. Either may be absent."""
    floors = []
    bundle = managed_bundle(managed, fetch=fetch)
    if bundle:
        floors.append(bundle)
    if managed.document:
        floors.append(Floor(source="the managed policy", document=managed.document, managed=True))
    return floors


def managed_bundle(managed: Effective, *, fetch: bool) -> Floor | None:
    """Return the bundle that the managed file extends."""
    if not managed.document:
        return None
    folder = Path(managed.document.path).parent
    return extended_bundle(managed, str(folder), lambda name: _on_disk(folder / name), fetch=fetch, is_managed=True)


def extended_bundle(
    own: Effective, place: str, read_beside: ReadBeside, *, fetch: bool, is_managed: bool = False
) -> Floor | None:
    """Return the bundle that a policy extends, or None if it extends none. `place` names where that policy lies.

    The last good copy is kept, and stands in for one that cannot be read or is refused.
    Without `fetch`, a bundle on GitHub is asked for only if no good copy is kept.
    """
    wanted = own.policy.extends
    if not wanted:
        return None
    kept_file = _kept_file(wanted.bundle, place)
    kept_text = _on_disk(kept_file)
    kept = _open(kept_text or "", wanted, own.policy.trust)
    text = _read(wanted.bundle, read_beside, may_fetch=fetch or kept.usable is None)

    if text is None:
        return _floor(wanted, kept.usable, _why_no_stand_in(kept, kept_text), is_managed)
    fresh = _open(text, wanted, own.policy.trust)
    problem = fresh.problem or _conflict_with_kept(fresh.bundle, kept.bundle)
    if problem:
        return _floor(wanted, kept.usable, problem, is_managed)

    if text != kept_text:
        # A cache that cannot be written is no reason to refuse a good bundle.
        with contextlib.suppress(OSError):
            files.replace(kept_file, text)
    return _floor(wanted, fresh.bundle, "", is_managed)


def _kept_file(source: str, place: str) -> Path:
    """Return where the last good copy of a bundle is stored."""
    # A relative path means another file in each place. Any other source means the same one everywhere.
    scope = place if is_beside(source) else ""
    key = hashlib.sha256(f"{source}\n{scope}".encode()).hexdigest()
    user_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(user_cache) / "depone/bundles" / key


def _floor(wanted: Extends, bundle: SignedPolicy | None, problem: str, is_managed: bool) -> Floor:
    document = None
    if bundle:
        document = Document(path=f"{bundle.name} version {bundle.version}", text=bundle.policy)
    if problem:
        problem = f"the organisation's bundle is refused: {problem}"
    return Floor(source=wanted.bundle, document=document, problem=problem, managed=is_managed)


def _why_no_stand_in(kept: _Opened, kept_text: str | None) -> str:
    """Return why the kept copy cannot stand in for a bundle that cannot be fetched, or "" if it can."""
    if not kept.problem:
        return ""
    if not kept_text:
        return "it cannot be fetched, and none is kept"
    return f"it cannot be fetched, and the last good one is refused: {kept.problem}"


def _conflict_with_kept(fresh: SignedPolicy | None, kept: SignedPolicy | None) -> str:
    """Return how a bundle rolls back or replaces the one that was seen before, or "" if it does not."""
    if fresh is None or kept is None or fresh.name != kept.name:
        return ""
    if fresh.version < kept.version:
        return f"version {fresh.version} is older than version {kept.version}, which was seen before"
    if fresh.version == kept.version and (fresh.policy, fresh.expires) != (kept.policy, kept.expires):
        return f"version {fresh.version} was replaced by other content"
    return ""


def _open(text: str, wanted: Extends, trust: Trust) -> _Opened:
    """Check a bundle's signature, and then whether it is the one that is wanted."""
    # These load the cryptography library, which a policy without a bundle should not wait for.
    from depone.signing import envelope
    from depone.signing.trust import vouching

    try:
        held = envelope.Envelope.read(text, "it")
        _, problem = vouching(held, trust, "policy", now(), acting=True)
        if problem:
            return _Opened(None, problem)
        predicate_type, predicate = held.content
        if predicate_type != envelope.POLICY:
            return _Opened(None, _NO_BUNDLE)
        bundle = SignedPolicy.model_validate(predicate)
    except DeponeError as error:
        return _Opened(None, error.cause.rstrip("."))
    except ValueError:
        return _Opened(None, _NO_BUNDLE)
    return _Opened(bundle, _objection(bundle, wanted))


def _objection(bundle: SignedPolicy, wanted: Extends) -> str:
    """Return the first reason why a rightly signed bundle cannot serve, or "" if it can."""
    today = now()[:10]
    if bundle.name != wanted.name:
        return f"it is {bundle.name}, and not {wanted.name}"
    if bundle.expires < today:
        return f"it expired on {bundle.expires}"
    if bundle.version in wanted.revoked:
        return f"version {bundle.version} is revoked"
    if bundle.version < wanted.min_version:
        return f"version {bundle.version} is older than minVersion"
    return ""


def _read(source: str, read_beside: ReadBeside, *, may_fetch: bool) -> str | None:
    """Return the text of a bundle, or None if it cannot be read, or is on GitHub and may not be fetched."""
    address = _ON_GITHUB.fullmatch(source)
    if address:
        if not may_fetch:
            return None
        return _on_github(address["repo"], address["path"], address["ref"])
    if is_beside(source):
        return read_beside(source)
    return _on_disk(Path(source).expanduser())


def _on_disk(file: Path) -> str | None:
    try:
        return files.read_text(file, limits.PACKET_BYTES)
    except (OSError, DeponeError):
        return None


def _on_github(repo: str, path: str, ref: str | None) -> str | None:
    # Local commands load this module, and should not wait for the HTTP client unless they need it.
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from depone.github import session
    from depone.github.models import Place
    from depone.github.repository import Blob

    async def read() -> str | None:
        async with session.connect(Place(repo=repo)) as hosted:
            found = await hosted.file(path, ref or "HEAD", limits.PACKET_BYTES)
        if not isinstance(found, Blob):
            return None
        return found.data.decode("utf-8-sig", "replace")

    with ThreadPoolExecutor(1) as thread:  # The caller may have an event loop of its own.
        return thread.submit(asyncio.run, read()).result()
