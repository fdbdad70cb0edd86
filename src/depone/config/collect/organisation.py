"""Finds the organisation's policies that bind a repository: the managed one, and the bundles that are extended."""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Iterator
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

# Reads a file beside a policy. None if it cannot.
Beside = Callable[[str], str | None]
_ON_GITHUB = re.compile(r"github:([\w.-]+/[\w.-]+)/([^@]+)(?:@(.+))?")


def is_beside(source: str) -> bool:
    return not (source.startswith(("github:", "~")) or os.path.isabs(source))


def managed(own: Effective, *, fetch: bool) -> Iterator[Floor]:
    """The bundle that the managed file extends, then that file."""
    if own.document:
        folder = Path(own.document.path).parent
        yield from extended(own, str(folder), lambda name: _on_disk(folder / name), fetch=fetch, is_managed=True)
        yield Floor(source="the managed policy", document=own.document, managed=True)


def extended(own: Effective, place: str, beside: Beside, *, fetch: bool, is_managed: bool = False) -> Iterator[Floor]:
    """Without `fetch`, a bundle on GitHub is asked for only if no good one is kept."""
    if not (wanted := own.policy.extends):
        return
    key = hashlib.sha256(f"{wanted.bundle}\n{place * is_beside(wanted.bundle)}".encode()).hexdigest()
    kept_file = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "depone/bundles" / key
    kept, doubt = _opened(kept_text := _on_disk(kept_file), wanted, own.policy.trust)
    if match := _ON_GITHUB.fullmatch(wanted.bundle):
        text = _on_github(*match.groups()) if fetch or doubt else None
    else:
        text = beside(wanted.bundle) if is_beside(wanted.bundle) else _on_disk(Path(wanted.bundle).expanduser())
    found, problem = _opened(text, wanted, own.policy.trust)
    if text is None:
        problem = (
            doubt
            and f"it cannot be fetched, and {f'the last good one is refused: {doubt}' if kept_text else 'none is kept'}"
        )
    elif found and kept and not problem and found.name == kept.name:
        if found.version < kept.version:
            problem = f"version {found.version} is older than version {kept.version}, which was seen before"
        elif found.version == kept.version and (found.policy, found.expires) != (kept.policy, kept.expires):
            problem = f"version {found.version} was replaced by other content"
    if text is not None and not problem and text != kept_text:
        with contextlib.suppress(OSError):
            files.replace(kept_file, text)
    used = found if text is not None and not problem else None if doubt else kept
    document = used and Document(path=f"{used.name} version {used.version}", text=used.policy)
    problem = problem and f"the organisation's bundle is refused: {problem}"
    yield Floor(source=wanted.bundle, document=document, problem=problem, managed=is_managed)


def _opened(text: str | None, wanted: Extends, trust: Trust) -> tuple[SignedPolicy | None, str]:
    """The bundle, if it is rightly signed, and why it cannot serve."""
    from depone.signing import envelope
    from depone.signing.trust import vouching

    try:
        held = envelope.Envelope.read(text or "", "it")
        if problem := vouching(held, trust, "policy", now(), acting=True)[1]:
            return None, problem
        bundle = SignedPolicy.model_validate(held.content[1] if held.content[0] == envelope.POLICY else None)
    except (DeponeError, ValueError) as error:
        return None, error.cause.rstrip(".") if isinstance(error, DeponeError) else "it is no policy bundle"
    objections = {
        f"it is {bundle.name}, and not {wanted.name}": bundle.name != wanted.name,
        f"it expired on {bundle.expires}": bundle.expires < now()[:10],
        f"version {bundle.version} is revoked": bundle.version in wanted.revoked,
        f"version {bundle.version} is older than minVersion": bundle.version < wanted.min_version,
    }
    return bundle, next((words for words, holds in objections.items() if holds), "")


def _on_disk(file: Path) -> str | None:
    try:
        return files.read_text(file, limits.PACKET_BYTES)
    except (OSError, DeponeError):
        return None


def _on_github(repo: str, path: str, ref: str | None) -> str | None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from depone.github import session
    from depone.github.models import Place
    from depone.github.repository import Blob

    async def read() -> str | None:
        async with session.connect(Place(repo=repo)) as hosted:
            found = await hosted.file(path, ref or "HEAD", limits.PACKET_BYTES)
        return found.data.decode("utf-8-sig", "replace") if isinstance(found, Blob) else None

    with ThreadPoolExecutor(1) as thread:  # The caller may have an event loop of its own.
        return thread.submit(asyncio.run, read()).result()
