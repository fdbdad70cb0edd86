"""Finds the token, the repository and the cache, and opens a client on them."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from depone.core import credentials, limits
from depone.core.errors import DeponeError
from depone.core.gap import Gap
from depone.core.text import count
from depone.github import host as hosts
from depone.github.client import Client
from depone.github.host import Host
from depone.github.models import Issue, Place
from depone.github.repository import Hosted
from depone.system import process
from depone.system.cache import Cache
from depone.system.git.repository import Repository

_GH_SECONDS = 10
# Printable ASCII, without spaces.
_TOKEN = re.compile(r"[!-~]+")
# GitHub's command line keeps these two kinds apart as well.
_CLOUD_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")
_SERVER_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


def find_token(host: Host) -> tuple[str, str] | None:
    """Return the token and where it came from, or None. Raises DeponeError if a variable holds a damaged one."""
    for name in _token_variables(host):
        token = _variable(name)
        if not token:
            continue
        if not _TOKEN.fullmatch(token):
            raise DeponeError(f"{name} holds a space or a character that no token has.", "Copy the token again.")
        return token, name
    return _token_from_gh(host)


def _token_variables(host: Host) -> tuple[str, ...]:
    """Return the variables whose tokens are meant for a host, in the order in which they are tried."""
    if host.is_githubs_own:
        return _CLOUD_VARIABLES
    if host.is_stand_in:
        return _SERVER_VARIABLES + _CLOUD_VARIABLES
    # Actions gives GITHUB_TOKEN together with GITHUB_API_URL, and names the issuer in GITHUB_SERVER_URL.
    issuer = hosts.origin(_variable("GITHUB_SERVER_URL")).host
    if _variable("GITHUB_API_URL") and issuer in ("", host.name):
        return (*_SERVER_VARIABLES, "GITHUB_TOKEN")
    return _SERVER_VARIABLES


def _token_from_gh(host: Host) -> tuple[str, str] | None:
    """Return the token that GitHub's command line holds for a host, and where it came from."""
    program = shutil.which("gh")
    if program is None or _variable("SDLC_CONFIG_MODE").lower() == "envonly":
        return None
    command = [program, "auth", "token", "--hostname", host.name]
    # The variables that fit this host are empty, and `gh` must not hand back one of the others.
    env = {name: value for name, value in os.environ.items() if name not in _CLOUD_VARIABLES + _SERVER_VARIABLES}
    finished = process.run(command, cwd=Path(), env=env, seconds=_GH_SECONDS, stderr=False)
    token = finished.output.strip()
    if finished.code != 0 or not _TOKEN.fullmatch(token):
        return None
    return token, "gh auth token"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def find_repository(given: str | None, host: Host, local: Repository | None) -> str:
    """Return `OWNER/NAME` from `--repo`, the environment or the Git remote. Raises DeponeError if none names it."""
    if given:
        return hosts.repository(given, "--repo")

    owner = _variable("GITHUB_OWNER")
    name = _variable("GITHUB_REPO")
    if owner and name:
        return hosts.repository(f"{owner}/{name}", "GITHUB_OWNER with GITHUB_REPO")
    full_name = _variable("GITHUB_REPOSITORY")
    if full_name:
        return hosts.repository(full_name, "GITHUB_REPOSITORY")

    url = local.remote_url() if local else None
    if not url:
        raise _no_repository("there is no Git remote here")
    remote_name = hosts.from_remote(url, host)
    if not remote_name:
        raise _no_repository(f"the Git remote here is not on {host.name}")
    return remote_name


def _no_repository(why: str) -> DeponeError:
    return DeponeError(
        f"No repository is named, and {why}.",
        "Give --repo OWNER/NAME, or set GITHUB_OWNER and GITHUB_REPO. For GitHub Enterprise, set GH_HOST too.",
    )


def target(text: str, kind: str, place: Place) -> tuple[Place, int]:
    """Return the place and number of a pull request or issue. An address names its own repository.

    Raises DeponeError if the text names none, or if `place` names another repository.
    """
    repo, number = hosts.target(text, kind, Host.of(os.environ))
    if repo and place.repo and repo.casefold() != place.repo.casefold():
        raise DeponeError(f"The address is in {repo}, and --repo names another repository.", "Leave --repo out.")
    return place.model_copy(update={"repo": repo or place.repo}), number


async def pull_from(hosted: Hosted, label: str) -> int:
    """Return the number of the open pull request from `OWNER:BRANCH`. Raises DeponeError unless there is just one."""
    listed = await hosted.pulls(limits.SEARCHED_ISSUES, state="open", head=label)
    if listed.gap:
        raise refusal(f"The pull requests of {hosted.name}", listed.gap)
    if len(listed.items) != 1:
        cause = f"{hosted.name} has {count(len(listed.items), 'open pull request')} from {label}."
        raise DeponeError(cause, "Name one by its number.")
    return listed.items[0].number


def state_dir(local: Repository | None) -> Path:
    """Return Depone's folder in the repository or, outside one, in the user's cache."""
    if local:
        return local.state_dir
    user_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(user_cache) / "depone"


@asynccontextmanager
async def connect(place: Place) -> AsyncIterator[Hosted]:
    """Yield the repository on GitHub that `place` means. Its client is closed afterwards."""
    host = Host.of(os.environ)
    local = await asyncio.to_thread(Repository.around, place.path)
    name = find_repository(place.repo, host, local)
    token_and_source = await asyncio.to_thread(find_token, host)
    token = token_and_source[0] if token_and_source else None
    client = Client(host, token, Cache(state_dir(local) / "github"), place.timeout)
    try:
        yield Hosted(client, name)
    finally:
        await client.close()


async def issue(hosted: Hosted, number: int) -> Issue | Gap:
    """Return an issue, or why it cannot be read just now. Raises DeponeError if this token can see no such issue."""
    found = await hosted.issue(number)
    if isinstance(found, Gap):
        if is_final(found):
            raise refusal(f"Issue {number} of {hosted.name}", found)
        return found
    if found.is_pull:
        raise DeponeError(f"{hosted.name}#{number} is a pull request, not an issue.", "Name an issue.")
    if credentials.find(found.body, unquoted=True):
        hosted.client.keep_nothing()
    return found


def refusal(what: str, gap: Gap) -> DeponeError:
    """Return the error to raise when `what` cannot be read and the command cannot go on without it."""
    remedy = gap.remedy
    if gap.kind == "not_found":
        remedy = f"Check the name and the number. {remedy}"
    return DeponeError(f"{what} could not be read: {gap.detail}.", remedy)


def is_final(gap: Gap) -> bool:
    """Return whether the request itself is at fault, so that asking again later would not help."""
    return gap.hidden or gap.kind in ("unauthenticated", "disabled")
