"""Reads the files that govern a change, at one commit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from depone.config.collect import outer
from depone.config.collect.organisation import is_beside
from depone.core import limits
from depone.core.change import Document
from depone.core.gap import Gap
from depone.github.models import Listing, TreeEntry
from depone.github.repository import Blob, Hosted
from depone.policy import codeowners
from depone.policy.load import Effective, load
from depone.policy.schema import MISSPELT_PATHS, POLICY_PATH
from depone.policy.waivers import WAIVERS_PATH

# A file, or why it could not be read, or None if there is no such file.
Found = Document | Gap | None

_LINK_MODE = "120000"


@dataclass(frozen=True)
class SoughtFile:
    """A file that may stand at any of `paths`, of which the first is the likeliest.

    To save a round of requests, `guess` asks for that one before the root folder is known, and `settle` does the rest.
    """

    paths: Sequence[str]
    most_bytes: int

    async def guess(self, hosted: Hosted, sha: str) -> Found:
        """Return the file at its likeliest path."""
        return await document(hosted, self.paths[0], sha, self.most_bytes, pinned=True)

    async def settle(self, hosted: Hosted, sha: str, guessed: Found, root: Listing[TreeEntry]) -> Found:
        """Return the file, given what `guess` found and what the commit's `root` folder lists."""
        modes = {entry.path: entry.mode for entry in root.items}
        found = guessed
        if found is None:
            found = await self._search(hosted, sha, modes, root_is_whole=root.gap is None)
        if isinstance(found, Document) and modes.get(found.path) == _LINK_MODE:
            # GitHub gives the target's text for a symbolic link, so only the mode shows that it is one.
            return Document.of(found.path, b"", self.most_bytes, is_link=True)
        return found

    async def _search(self, hosted: Hosted, sha: str, modes: Mapping[str, str], *, root_is_whole: bool) -> Found:
        """Return the file from the first path that has it. `modes` holds the mode of each path that is listed."""
        # The first path is asked again only if the root folder shows what was thought absent.
        candidates = self.paths if self.paths[0] in modes else self.paths[1:]
        for path in candidates:
            first_part = path.partition("/")[0]
            if root_is_whole and first_part not in modes:
                continue
            # A cached absence is not believed for a path that is listed.
            found = await document(hosted, path, sha, self.most_bytes, pinned=path not in modes)
            if found is not None:
                return found
            # The mode of a folder is 040000. All others begin with 1.
            if modes.get(path, "").startswith("1"):
                return Gap(kind="not_found", detail=f"GitHub lists {path}, and does not give it")
        return None


POLICY = SoughtFile((POLICY_PATH, *MISSPELT_PATHS), limits.POLICY_BYTES)
CODEOWNERS = SoughtFile(codeowners.LOCATIONS, limits.CODEOWNERS_BYTES)


async def document(hosted: Hosted, path: str, ref: str, most: int, *, pinned: bool = False) -> Found:
    """Return a file of up to `most` bytes. With `pinned`, `ref` is a commit's id, and an absence is cached."""
    found = await hosted.file(path, ref, most, pinned=pinned)
    if not isinstance(found, Blob):
        return found
    if found.size > most:
        return Document(path=path, blob_sha=found.sha, unread=f"it is larger than the limit of {most:,} bytes")
    return Document.of(path, found.data, most, is_link=found.kind != "file", blob_sha=found.sha)


async def governing(hosted: Hosted, sha: str, found: Found, *, with_waivers: bool = False) -> Effective:
    """Return the policy that was `found` in a commit, combined with the organisation's."""
    own = load(found, sha)

    # `outer.governed` cannot wait for a request, so a bundle that lies in the repository is read beforehand.
    bundle_text = None
    if own.policy.extends:
        bundle_path = own.policy.extends.bundle.removeprefix("./")
        if bundle_path and is_beside(bundle_path):
            bundle = await _document_or_none(hosted, bundle_path, sha)
            bundle_text = bundle.text if bundle else None

    waivers = None
    if with_waivers:
        waivers = await _document_or_none(hosted, WAIVERS_PATH, sha)
    return outer.governed(own, hosted.name, lambda _path: bundle_text, waivers)


async def _document_or_none(hosted: Hosted, path: str, sha: str) -> Document | None:
    found = await document(hosted, path, sha, limits.PACKET_BYTES)
    return found if isinstance(found, Document) else None
