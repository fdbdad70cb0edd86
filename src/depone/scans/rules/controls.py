"""Asks for a look at a change to an agent's own controls: its hooks, permissions, servers and instructions."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import resources

from depone.core import agent_files, injection, limits
from depone.core.change import ChangedFile
from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.text import count, listing, shortened
from depone.scans.rules import agent_settings

HOOKS = Rule(
    "agent.hooks_changed",
    "medium",
    "default",
    "The change removes, alters or adds a hook of an agent's client, or a file that the client loads.",
    "Confirm that you asked for this. Hooks are what checks an agent, and they run with your rights.",
)
PERMISSIONS = Rule(
    "agent.permissions_widened",
    "medium",
    "default",
    "The change edits the settings of an agent's client in a way that may let the agent do more.",
    "Confirm that the agent should be allowed this.",
)
SERVER = Rule(
    "agent.server_added",
    "medium",
    "default",
    "The change adds or alters an MCP server of an agent's client.",
    "Confirm that you trust this server. It runs with your rights, and sees what the agent sends it.",
)
INSTRUCTIONS = Rule(
    "agent.instructions_changed",
    "medium",
    "default",
    "The change edits the words of AGENTS.md, or of another file that agents read as orders.",
    "Read the edit, since later agents will obey it.",
)
RULES = (HOOKS, PERMISSIONS, SERVER, INSTRUCTIONS)

_MOST_PHRASES = 3
_LONGEST_PHRASE = 140
# The ends of the paths at which `depone init` puts copies of the package's own files.
_OWN_FILES = {
    agent_files.OWN_PLUGIN: "setup/templates/opencode.js",
    "/skills/depone-review/SKILL.md": "skills/depone-review/SKILL.md",
    "/skills/depone-task/SKILL.md": "skills/depone-task/SKILL.md",
}


def judge(files: Sequence[ChangedFile]) -> list[Finding]:
    """Return the findings on the files that steer an agent. What `depone init` writes gives none."""
    findings = []
    for file in files:
        if file.old_path:
            # A client finds its files by their paths, so a move removes one and adds another.
            findings += _of_file(file, file.old_path, file.old, None)
            findings += _of_file(file, file.path, None, file.new)
        else:
            findings += _of_file(file, file.path, file.old, file.new)
    return findings


def _of_file(file: ChangedFile, path: str, old: str | None, new: str | None) -> list[Finding]:
    kind = agent_files.kind_of(path)
    if kind is None or _is_own_file(file, path, new):
        return []
    has_whole_texts = not (file.unread or file.excerpt) and (old is not None or new is not None)
    if kind == "instructions":
        if has_whole_texts and (old or "").split() == (new or "").split():
            return []
        return [_of_instructions(file, path)]
    if kind == "other":
        return [HOOKS.finding("The change touches a file that an agent's client loads.", path, _first_line(file))]
    if has_whole_texts:
        try:
            return list(_of_settings(file, path, old, new))
        except (ValueError, RecursionError):
            pass  # A client that cannot read its settings runs none of the hooks in them.
    return [PERMISSIONS.finding("The change edits an agent's settings, and they could not be read to compare.", path)]


def _is_own_file(file: ChangedFile, path: str, text: str | None) -> bool:
    """Return whether a file is, word for word, one that this Depone installs."""
    for end, resource in _OWN_FILES.items():
        if path.endswith(end) and text and not (file.excerpt or file.unread):
            own_text = resources.files("depone").joinpath(resource).read_text(encoding="utf-8")
            return text.splitlines() == own_text.splitlines()
    return False


def _of_settings(file: ChangedFile, path: str, old_text: str | None, new_text: str | None) -> Iterator[Finding]:
    """Yield a finding for each kind of control that differs. Raises ValueError if a version cannot be read."""
    old = agent_settings.parse(path, old_text)
    new = agent_settings.parse(path, new_text)
    if path.endswith(agent_files.EDITOR_SETTINGS):
        old = agent_settings.of_editor(old)
        new = agent_settings.of_editor(new)
    comparisons = (
        (HOOKS, agent_settings.hook_changes),
        (SERVER, agent_settings.server_changes),
        (PERMISSIONS, agent_settings.other_changes),
    )
    for rule, changes in comparisons:
        phrases = list(changes(old, new))
        if phrases:
            yield rule.finding(f"The change {_joined(phrases)}.", path, _first_line(file))


def _of_instructions(file: ChangedFile, path: str) -> Finding:
    """Return the finding on edited instructions. It quotes none of them, since an agent may read it."""
    added = [line for _, line in file.added_lines() if line.strip()]
    if not added or path != file.path:
        return INSTRUCTIONS.finding("The change removes or moves orders that agents read.", path)
    message = f"The change adds or rewrites {count(len(added), 'line')} that agents read as orders."
    suspected = injection.categories("\n".join(added)[: limits.SOURCE_CHARACTERS])
    if suspected:
        message += f" They look like an attack: {listing(suspected)}."
    return INSTRUCTIONS.finding(message, path, _first_line(file))


def _joined(phrases: Iterable[str]) -> str:
    distinct = [shortened(phrase, _LONGEST_PHRASE) for phrase in dict.fromkeys(phrases)]
    text = "; ".join(distinct[:_MOST_PHRASES])
    if len(distinct) > _MOST_PHRASES:
        text += f"; and {len(distinct) - _MOST_PHRASES:,} more"
    return text


def _first_line(file: ChangedFile) -> int | None:
    for number, line in file.added_lines():
        if line.strip():
            return number
    return None
