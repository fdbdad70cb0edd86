"""The places that no agent may touch, whatever its task and profile."""

import os

from depone.guard.paths import inside
from depone.guard.standing import AGENT_FILES
from depone.guard.workspace import POLICY_FILE, within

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
_CREDENTIAL_NAMES = {".netrc", "_netrc", ".pypirc", ".git-credentials", ".pgpass", ".htpasswd", ".vault-token"}
_CREDENTIAL_NAMES |= {"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "credentials.json", ".credentials.json"}
_CREDENTIAL_NAMES |= {".agentic-sdlc-mcp.json", "service-account.json", "oauth_creds.json"}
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
# What the sandbox hides of the home folder: all of the above, and other logins.
CREDENTIALS_AT_HOME = (
    *(place.strip("/") for place in (*_CREDENTIAL_NAMES, *_CREDENTIAL_FOLDERS, *_CREDENTIAL_ENDS)),
    *(".npmrc", ".env", ".claude/.credentials.json", ".claude.json", ".vibe/.env", ".config/git/credentials"),
    *(f"{client}/{name}" for client in (".gemini", ".qwen") for name in ("oauth_creds.json", ".env")),
    *(".local/share/opencode/auth.json", ".local/share/keyrings", ".password-store", ".m2/settings.xml"),
    *(".mozilla", ".config/google-chrome", ".config/chromium", ".bash_history", ".zsh_history", ".cache/depone"),
)
_KEY_ENDS = (".key", ".p12", ".pfx", ".jks", ".keystore", "key.pem", "private.pem")
_SAMPLES = ("example", "sample", "template", "dist", "defaults", "schema", "test", "ci", "ts", "js")
_FIXTURES = ("/test/", "/tests/", "/testdata/", "/fixtures/", "/__tests__/", "/spec/")
_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/zero")
# Where clients have their agents keep plans and notes.
_CLIENT_NOTES = ("~/.claude/plans", "~/.claude/projects", "~/.gemini/tmp", "~/.qwen/tmp")


def is_credential(path: str) -> bool:
    """`path` is absolute, or else inside the workspace."""
    text = "/" + path.replace(os.sep, "/").lower().lstrip("/")
    name = text.rpartition("/")[2]
    if name.endswith((".pub", "known_hosts")):
        return False
    if (
        name in _CREDENTIAL_NAMES
        or text.endswith(_CREDENTIAL_ENDS)
        or any(f in text + "/" for f in _CREDENTIAL_FOLDERS)
    ):
        return True
    if name == ".npmrc" or name == "environ":
        return os.path.isabs(path) and (name == ".npmrc" or text.startswith("/proc/"))
    if not os.path.isabs(path) and any(folder in text for folder in _FIXTURES):
        return False
    return name.endswith(_KEY_ENDS) or ((name + ".").startswith(".env.") and name.rpartition(".")[2] not in _SAMPLES)


def is_own(path: str, tasks_root: str) -> bool:
    """Whether a path of the workspace is Git's or Depone's state, the policy, or what switches the hooks on."""
    path, tasks_root = path.lower(), tasks_root.lower()
    if inside(path, tasks_root) and path != tasks_root:
        return path.rpartition("/")[2] not in AGENT_FILES
    if inside(path, ".git"):
        return path != ".git/index.lock"
    if inside(path, ".depone"):
        return path not in (".depone", ".depone/verify.yml", tasks_root)
    return path == POLICY_FILE or any(inside(path, place) for place in HOOK_SETTINGS)


def holds_own(folder: str, tasks_root: str) -> bool:
    return any(inside(place, folder.lower()) for place in (*HOOK_SETTINGS, ".depone", tasks_root.lower()))


def is_device(path: str) -> bool:
    return path in _DEVICES or path.startswith(("/dev/fd/", "/proc/self/fd/"))


def is_spare(path: str, more: list[str]) -> bool:
    """Whether a place outside the workspace may be written. A home folder is never part of the temporary one."""
    if any(within(path, os.path.realpath(os.path.expanduser(place))) for place in (*more, *_CLIENT_NOTES)):
        return True
    home = os.path.realpath(os.path.expanduser("~"))
    return any(
        within(path, folder) and (not within(path, home) or within(folder, home)) for folder in temporary_folders()
    )


def temporary_folders() -> list[str]:
    named = (os.environ.get(name) for name in ("TMPDIR", "TEMP", "TMP"))
    return [os.path.realpath(folder) for folder in (*named, "/tmp", "/var/tmp") if folder and folder != "/"]
