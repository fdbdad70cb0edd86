"""Finds the token, the repository and the cache, and opens a client on them."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from depone.core import credentials
from depone.core.errors import DeponeError
from depone.core.gap import Gap
from depone.github import host as hosts
from depone.github.client import Client
from depone.github.host import Host
from depone.github.models import Issue, Place
from depone.github.repository import Hosted
from depone.system import process
from depone.system.cache import Cache
from depone.system.git.repository import Repository

_GH_SECONDS = 10


def find_token(host: Host) -> tuple[str, str] | None:
    """The token, and where it came from."""
    for name in ("GITHUB_TOKEN", "GH_TOKEN"):
        if token := os.environ.get(name, "").strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise DeponeError(f"{name} holds a space or a character that no token has.", "Copy the token again.")
            return token, name
    program = shutil.which("gh")
    if program is None or os.environ.get("SDLC_CONFIG_MODE", "").strip().lower() == "envonly":
        return None
    command = [program, "auth", "token", "--hostname", host.name]
    said = process.run(command, cwd=Path(), env=os.environ, seconds=_GH_SECONDS, stderr=False)
    token = said.output.strip()
    return (token, "gh auth token") if said.code == 0 and re.fullmatch(r"[!-~]+", token) else None


def find_repository(given: str | None, host: Host, local: Repository | None) -> str:
    owner, name, both = (os.environ.get(f"GITHUB_{part}", "").strip() for part in ("OWNER", "REPO", "REPOSITORY"))
    if given:
        return hosts.repository(given, "--repo")
    if owner and name:
        return hosts.repository(f"{owner}/{name}", "GITHUB_OWNER with GITHUB_REPO")
    if both:
        return hosts.repository(both, "GITHUB_REPOSITORY")
    url = local.remote_url() if local else None
    if found := url and hosts.from_remote(url, host):
        return found
    why = f"the Git remote here is not on {host.name}" if url else "there is no Git remote here"
    raise DeponeError(
        f"No repository is named, and {why}.",
        "Give --repo OWNER/NAME, or set GITHUB_OWNER and GITHUB_REPO. For GitHub Enterprise, set GH_HOST too.",
    )


def target(text: str, kind: str, place: Place) -> tuple[Place, int]:
    """An address names its own repository."""
    repo, number = hosts.target(text, kind, Host.of(os.environ))
    if repo and place.repo and repo.casefold() != place.repo.casefold():
        raise DeponeError(f"The address is in {repo}, and --repo names another repository.", "Leave --repo out.")
    return place.model_copy(update={"repo": repo or place.repo}), number


def state_dir(local: Repository | None) -> Path:
    """Depone's folder in the repository or, outside one, in the user's cache."""
    return local.state_dir if local else Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "depone"


@asynccontextmanager
async def connect(place: Place) -> AsyncIterator[Hosted]:
    host = Host.of(os.environ)
    local = await asyncio.to_thread(Repository.around, place.path)
    name = find_repository(place.repo, host, local)
    token = await asyncio.to_thread(find_token, host)
    client = Client(host, token[0] if token else None, Cache(state_dir(local) / "github"), place.timeout)
    try:
        yield Hosted(client, name)
    finally:
        await client.close()


async def issue(hosted: Hosted, number: int) -> Issue | Gap:
    """Raises if there is no such issue for this token."""
    found = await hosted.issue(number)
    if isinstance(found, Gap) and is_final(found):
        raise refusal(f"Issue {number} of {hosted.name}", found)
    if isinstance(found, Issue) and found.is_pull:
        raise DeponeError(f"{hosted.name}#{number} is a pull request, not an issue.", "Name an issue.")
    if isinstance(found, Issue) and credentials.find(found.body, unquoted=True):
        hosted.client.keep_nothing()
    return found


def refusal(what: str, gap: Gap) -> DeponeError:
    check = "Check the name and the number. " if gap.kind == "not_found" else ""
    return DeponeError(f"{what} could not be read: {gap.detail}.", check + gap.remedy)


def is_final(gap: Gap) -> bool:
    """Whether the request itself is at fault, and not the moment."""
    return gap.hidden or gap.kind in ("unauthenticated", "disabled")
