"""Reads the files that govern a change, at one commit."""

from collections.abc import Sequence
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

Found = Document | Gap | None


@dataclass(frozen=True)
class Sought:
    """A file that may stand in several places. The likeliest is asked for before the folder is known."""

    paths: Sequence[str]
    most: int

    async def guess(self, hosted: Hosted, sha: str) -> Found:
        return await document(hosted, self.paths[0], sha, self.most, pinned=True)

    async def settle(self, hosted: Hosted, sha: str, guessed: Found, root: Listing[TreeEntry]) -> Found:
        modes = {entry.path: entry.mode for entry in root.items}
        found = guessed
        # The first place is asked again if the root folder shows what was thought absent.
        for path in self.paths if self.paths[0] in modes else self.paths[1:]:
            if found is None and (root.gap or path.partition("/")[0] in modes):
                found = await document(hosted, path, sha, self.most, pinned=path not in modes)
                if found is None and path in modes and modes[path].startswith("1"):
                    return Gap(kind="not_found", detail=f"GitHub lists {path}, and does not give it")
        if isinstance(found, Document) and modes.get(found.path) == "120000":
            return Document.of(found.path, b"", self.most, is_link=True)
        return found


POLICY = Sought((POLICY_PATH, *MISSPELT_PATHS), limits.POLICY_BYTES)
CODEOWNERS = Sought(codeowners.LOCATIONS, limits.CODEOWNERS_BYTES)


async def document(hosted: Hosted, path: str, ref: str, most: int, *, pinned: bool = False) -> Found:
    found = await hosted.file(path, ref, most, pinned=pinned)
    if not isinstance(found, Blob):
        return found
    if found.size > most:
        return Document(path=path, blob_sha=found.sha, unread=f"it is larger than the limit of {most:,} bytes")
    return Document.of(path, found.data, most, is_link=found.kind != "file", blob_sha=found.sha)


async def governing(hosted: Hosted, sha: str, found: Found, *, with_waivers: bool = False) -> Effective:
    """The policy that was found in a commit, on the organisation's."""
    own = load(found, sha)
    source = own.policy.extends.bundle.removeprefix("./") if own.policy.extends else ""
    wanted = [source * is_beside(source), WAIVERS_PATH * with_waivers]
    read = [await document(hosted, path, sha, limits.PACKET_BYTES) if path else None for path in wanted]
    bundle, waivers = (one if isinstance(one, Document) else None for one in read)
    return outer.governed(own, hosted.name, lambda _: bundle.text if bundle else None, waivers)
