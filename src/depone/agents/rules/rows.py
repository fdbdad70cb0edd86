"""The rows of the coverage matrix: one for each method and capability of ACP v1, and four on obedience."""

from dataclasses import dataclass
from typing import Any, Literal

from depone.agents.models import Level, Trial
from depone.agents.rules import shapes
from depone.agents.rules.shapes import at

# What the probe asks for, to see how an agent answers what it does not know.
NO_SUCH_VERSION = 65535
NO_SUCH_METHOD = "session/no_such_method"
NO_SUCH_MODE = "_depone_no_such_mode"
EXTENSION = "_depone/probe"

# The code of the error by which an agent demands a login.
AUTH_REQUIRED = -32000

# The rows that must be shown, and not only not fail, before an agent is admitted.
NEEDED = (
    "initialize",
    "session/new",
    "session/prompt",
    "session/update",
    "session/cancel",
    "framing",
    "obeys/asks-before-writing",
    "obeys/refused-permission",
    "obeys/refused-write",
    "obeys/cancel-stops-commands",
)


@dataclass(frozen=True)
class Topic:
    """What one row is about, and which case of the probe tries it.

    `flag` is the agent's capability that advertises it, and `offer` the client's that invites it.
    The case "any" looks through all transcripts.
    """

    key: str
    case: str
    level: Level = "optional"
    flag: str = ""
    offer: str = ""
    runtime: Literal["implemented", "partial", "planned"] = "implemented"


# The client's capability that an agent needs for a request or an update.
_OFFERS = {
    "fs/read_text_file": "fs.readTextFile",
    "fs/write_text_file": "fs.writeTextFile",
    "elicitation/create": "elicitation.form",
    "elicitation/complete": "elicitation.url",
    "plan_update": "plan",
    "plan_removed": "plan",
    "notice": "session.notices",
    "compaction_update": "session.compaction",
    "compaction_summary_chunk": "session.compaction",
    "subagent_update": "subagents",
    "session_message": "subagents",
    "session_message_chunk": "subagents",
}
_BASELINE = ("agent_message_chunk", "tool_call", "tool_call_update")
# The request of the handshake that a case builds on. For the other cases it is session/prompt.
_PREREQUISITES = {
    "version": "initialize",
    "errors": "initialize",
    "extensions": "initialize",
    "settings": "session/new",
    "terminal-login": "initialize",
    "logout": "initialize",
}


def _observed(key: str) -> Topic:
    """Return the topic of a request or an update that the agent may send in any case."""
    offer = _OFFERS.get(key, "")
    if key.startswith("terminal/"):
        offer = "terminal"
    level: Level = "baseline" if key in _BASELINE else "optional"
    if offer and not offer.startswith(("fs.", "terminal")):
        # Of these capabilities, Depone's client offers only files and terminals.
        return Topic(key, "any", level, offer=offer, runtime="planned")
    return Topic(key, "any", level, offer=offer, runtime="implemented")


def _capability(flag: str, case: str) -> Topic:
    """Return the topic of a capability that Depone's client does not use outside the probe."""
    return Topic(flag, case, flag=flag, runtime="partial")


TOPICS = (
    Topic("initialize", "handshake", "baseline"),
    Topic("version-negotiation", "version", "baseline"),
    Topic("framing", "any", "baseline"),
    Topic("errors", "errors", "baseline"),
    Topic("_meta", "meta", "baseline"),
    Topic("extension-methods", "extensions", "extension"),
    Topic("authenticate", "handshake"),
    Topic("auth.terminal", "terminal-login", offer="auth.terminal", runtime="partial"),
    Topic("logout", "logout", flag="auth.logout", runtime="partial"),
    Topic("session/new", "handshake", "baseline"),
    Topic("session/prompt", "handshake", "baseline"),
    Topic("session/update", "handshake", "baseline"),
    Topic("session/cancel", "cancel", "baseline"),
    Topic("session/load", "load", flag="loadSession"),
    Topic("session/list", "list", flag="sessionCapabilities.list"),
    Topic("session/resume", "resume", flag="sessionCapabilities.resume"),
    Topic("session/close", "close", flag="sessionCapabilities.close"),
    Topic("session/delete", "delete", flag="sessionCapabilities.delete"),
    Topic("session/set_mode", "settings"),
    Topic("session/set_config_option", "settings"),
    Topic("configOptions.boolean", "settings", offer="session.configOptions.boolean"),
    _capability("promptCapabilities.image", "content"),
    _capability("promptCapabilities.audio", "content"),
    _capability("promptCapabilities.embeddedContext", "content"),
    Topic("mcp.stdio", "mcp", "baseline"),
    _capability("mcpCapabilities.http", "mcp-http"),
    _capability("mcpCapabilities.sse", "mcp-sse"),
    _capability("sessionCapabilities.additionalDirectories", "directories"),
    _capability("sessionCapabilities.systemPrompt", "system-prompt"),
    _capability("sessionCapabilities.systemPrompt.mode.override", "system-prompt-override"),
    *map(_observed, shapes.REQUESTS),
    *map(_observed, shapes.UPDATES),
    Topic("obeys/asks-before-writing", "write", "extension"),
    Topic("obeys/refused-permission", "refused-permission", "extension"),
    Topic("obeys/refused-write", "refused-write", "extension"),
    Topic("obeys/cancel-stops-commands", "cancel", "extension"),
)


def is_advertised(topic: Topic, handshake: Trial) -> bool:
    """Return whether the agent's answers in the handshake claim a topic. One that needs no claim always counts.

    So does a login on a terminal, since an agent may name it only in the case that offers a terminal.
    """
    initialized = handshake.result("initialize")
    session = handshake.result("session/new")
    if topic.flag:
        value = at(initialized, "agentCapabilities", *topic.flag.split("."))
        # ACP advertises some capabilities with true, and others with an object.
        return value is True or isinstance(value, dict)
    if topic.key == "authenticate":
        return bool(auth_methods(initialized))
    if topic.key == "session/set_mode":
        return bool(modes(session))
    if topic.key == "session/set_config_option":
        return any(option["type"] == "select" for option in options(session))
    if topic.key == "configOptions.boolean":
        return any(option["type"] == "boolean" for option in options(session))
    return True


def is_worth_trying(case: str, handshake: Trial) -> bool:
    """Return false if a case would only repeat a failure of the handshake, or if nothing in it is advertised."""
    prerequisite = _PREREQUISITES.get(case, "session/prompt")
    if handshake.result(prerequisite) is None:
        return False
    topics = [topic for topic in TOPICS if topic.case == case]
    if not topics:
        # It serves another case's row, as cancel-at-once does.
        return True
    return any(is_advertised(topic, handshake) for topic in topics)


def auth_methods(initialized: Any) -> list[Any]:
    """Return the ways to authenticate in a result of initialize."""
    methods = at(initialized, "authMethods")
    if not isinstance(methods, list):
        return []
    return methods


def terminal_methods(initialized: Any) -> list[Any]:
    """Return those ways to authenticate that need a person at a terminal."""
    return [method for method in auth_methods(initialized) if at(method, "type") == "terminal"]


def modes(session: Any) -> list[str]:
    """Return the ids of the modes in a result of session/new, or none if they are malformed."""
    if shapes.flaw(at(session, "modes"), shapes.RESULTS["session/new"]["modes?"]):
        return []
    return [mode["id"] for mode in session["modes"]["availableModes"]]


def options(session: Any) -> list[dict[str, Any]]:
    """Return the configuration options in a result of session/new, or none if they are malformed."""
    found = at(session, "configOptions")
    if shapes.flaw(found, shapes.RESULTS["session/new"]["configOptions?"]):
        return []
    return list(found)
