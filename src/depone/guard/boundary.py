"""The places that no agent may touch, whatever its task and profile."""

import os

from depone.guard.paths import inside
from depone.guard.standing import AGENT_FILES
from depone.guard.workspace import POLICY_FILE, organisation_file, user_file, within

HOOK_SETTINGS = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".cursor/hooks.json",
    ".github/hooks",
    ".gemini/settings.json",
    ".qwen/settings.json",
    ".opencode/plugins",
    ".husky/pre-push",
    ".githooks/pre-push",
)
_CREDENTIAL_NAMES = {
    ".netrc",
    "_netrc",
    ".pypirc",
    ".git-credentials",
    ".pgpass",
    ".htpasswd",
    ".vault-token",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "credentials.json",
    ".credentials.json",
    ".agentic-sdlc-mcp.json",
    "service-account.json",
    "oauth_creds.json",
}
_CREDENTIAL_FOLDERS = ("/.ssh/", "/.gnupg/", "/.aws/", "/.azure/", "/.config/gcloud/", "/.config/gh/", "/.kube/")
_CREDENTIAL_ENDS = (
    "/.docker/config.json",
    "/.codex/auth.json",
    "/opencode/auth.json",
    "/.gem/credentials",
    "/.cargo/credentials",
    "/.cargo/credentials.toml",
    "/etc/shadow",
)
_OTHER_LOGINS_AT_HOME = (
    ".npmrc",
    ".env",
    ".claude/.credentials.json",
    ".claude.json",
    ".vibe/.env",
    ".config/git/credentials",
    ".gemini/oauth_creds.json",
    ".gemini/.env",
    ".qwen/oauth_creds.json",
    ".qwen/.env",
    ".local/share/opencode/auth.json",
    ".local/share/keyrings",
    ".password-store",
    ".m2/settings.xml",
    ".mozilla",
    ".config/google-chrome",
    ".config/chromium",
    ".bash_history",
    ".zsh_history",
    ".cache/depone",
)
# Where macOS keeps logins. A project may have a folder of such a name, so they count only outside the workspace.
_LOGINS_IN_LIBRARY = (
    "/library/keychains/",
    "/library/cookies/",
    "/library/application support/google/chrome/",
    "/library/application support/firefox/profiles/",
    "/library/application support/pypoetry/auth.toml/",
    "/library/preferences/pypoetry/auth.toml/",
)
_CREDENTIAL_PLACES = tuple(_CREDENTIAL_NAMES) + _CREDENTIAL_FOLDERS + _CREDENTIAL_ENDS
# What the sandbox hides of the home folder.
CREDENTIALS_AT_HOME = tuple(place.strip("/") for place in _CREDENTIAL_PLACES) + _OTHER_LOGINS_AT_HOME
_KEY_ENDS = (".key", ".p12", ".pfx", ".jks", ".keystore", "key.pem", "private.pem")
# A file such as `.env.example` or `.env.ts` shows which settings there are, and holds no real values.
_SAMPLE_SUFFIXES = ("example", "sample", "template", "dist", "defaults", "schema", "test", "ci", "ts", "js")
_FIXTURE_FOLDERS = ("/test/", "/tests/", "/testdata/", "/fixtures/", "/__tests__/", "/spec/")
_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/zero")
# Where clients have their agents keep plans and notes.
_CLIENT_NOTES = ("~/.claude/plans", "~/.claude/projects", "~/.gemini/tmp", "~/.qwen/tmp")
_HOOK_SETTINGS_AT_HOME = (*HOOK_SETTINGS, ".copilot/hooks", ".copilot/settings.json", ".config/opencode/plugins")
_SYSTEM_FOLDERS = ("/etc/", "/private/etc/", "/usr/", "/bin/", "/sbin/", "/lib/", "/boot/", "/System/")
# Folders that tools fill, and that nobody writes by hand.
_CACHES = ("node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".venv")
# Folders that tools usually fill, though a project may keep its own files under such a name.
_OUTPUT_FOLDERS = ("build", "_build", "dist", "out", "target", "coverage", "htmlcov", "site", "vendor", "generated")


def is_credential(path: str) -> bool:
    """Return whether a file holds credentials, going by its path. A relative path lies inside the workspace."""
    rooted = "/" + path.replace(os.sep, "/").lower().lstrip("/")
    name = rooted.rpartition("/")[2]
    if name.endswith((".pub", "known_hosts")):
        return False
    if name in _CREDENTIAL_NAMES or rooted.endswith(_CREDENTIAL_ENDS):
        return True
    if any(folder in rooted + "/" for folder in _CREDENTIAL_FOLDERS):
        return True
    in_workspace = not os.path.isabs(path)
    if not in_workspace and any(place in rooted + "/" for place in _LOGINS_IN_LIBRARY):
        return True
    if name == ".npmrc":
        # A project's own file holds settings. The user's holds tokens.
        return not in_workspace
    if name == "environ":
        return not in_workspace and rooted.startswith("/proc/")
    if in_workspace and any(folder in rooted for folder in _FIXTURE_FOLDERS):
        return False
    return name.endswith(_KEY_ENDS) or _is_real_env_file(name)


def _is_real_env_file(name: str) -> bool:
    if name != ".env" and not name.startswith(".env."):
        return False
    return name.rpartition(".")[2] not in _SAMPLE_SUFFIXES


def is_own(path: str, tasks_root: str) -> bool:
    """Return whether a path of the workspace is Git's or Depone's state, the policy, or what switches the hooks on."""
    path = path.lower()
    tasks_root = tasks_root.lower()
    if inside(path, tasks_root) and path != tasks_root:
        return path.rpartition("/")[2] not in AGENT_FILES and not is_module_page(path, tasks_root)
    if inside(path, ".git"):
        # A Git that was killed leaves this lock behind, and an agent may clear it away.
        return path != ".git/index.lock"
    if inside(path, ".depone"):
        return path not in (".depone", ".depone/verify.yml", tasks_root)
    return path == POLICY_FILE or any(inside(path, place) for place in HOOK_SETTINGS)


def is_module_page(path: str, tasks_root: str) -> bool:
    """Return whether a path is a list of cards that an earlier release derived. Nothing reads it."""
    return inside(path.lower(), f"{tasks_root.lower()}/_modules") and path.lower().endswith("/module.md")


def holds_own(folder: str, tasks_root: str) -> bool:
    """Return whether a folder of the workspace is, or contains, the place of a hook's settings or of Depone's files."""
    own_places = (*HOOK_SETTINGS, ".depone", tasks_root.lower())
    return any(inside(place, folder.lower()) for place in own_places)


def is_own_setting_outside(path: str) -> bool:
    """Return whether a real path is the user's or the organisation's policy, or holds a client's hooks for the user."""
    places = [user_file(), organisation_file(), *(f"~/{place}" for place in _HOOK_SETTINGS_AT_HOME)]
    return is_listed(path, places)


def is_system_file(path: str) -> bool:
    """Return whether a real path is a file that the system already has."""
    return path.startswith(_SYSTEM_FOLDERS) and os.path.isfile(path)


def is_cache(folder: str) -> bool:
    """Return whether a folder of the workspace holds only what a tool can make again, going by its name."""
    name = folder.rpartition("/")[2]
    return name in _CACHES or name.endswith(".egg-info")


def is_made_by_tools(folder: str) -> bool:
    """Return whether a folder of the workspace is named like a cache, or like the output of a build."""
    return is_cache(folder) or folder.rpartition("/")[2] in _OUTPUT_FOLDERS


def is_device(path: str) -> bool:
    """Return whether a path is a stream or a device that is harmless to read and write."""
    return path in _DEVICES or path.startswith(("/dev/fd/", "/proc/self/fd/"))


def is_listed(path: str, places: list[str]) -> bool:
    """Return whether a real path lies in one of some places. Those may be spelt with links, as `/tmp` is on macOS."""
    return any(within(path, os.path.realpath(os.path.expanduser(place))) for place in places)


def is_spare(path: str, writable: list[str]) -> bool:
    """Return whether a place outside the workspace may be written. `writable` is the policy's list of such places."""
    if is_listed(path, [*writable, *_CLIENT_NOTES]):
        return True
    home = os.path.realpath(os.path.expanduser("~"))
    for folder in temporary_folders():
        if not within(path, folder):
            continue
        # A home folder that lies in the temporary one is no part of it. A temporary folder in the home one counts.
        if not within(path, home) or within(folder, home):
            return True
    return False


def temporary_folders() -> list[str]:
    """Return the real paths of the temporary folders, with those that the environment names first."""
    folders = [os.environ.get(name, "") for name in ("TMPDIR", "TEMP", "TMP")]
    folders += ["/tmp", "/var/tmp"]
    return [os.path.realpath(folder) for folder in folders if folder not in ("", "/")]
