"""The rows of the coverage matrix: one for each method and capability of ACP v1, and four on obedience."""

from dataclasses import dataclass
from typing import Any, Literal

from depone.agents.models import Level, Trial
from depone.agents.rules import shapes
from depone.agents.rules.shapes import at

NO_SUCH_VERSION, NO_SUCH_METHOD, EXTENSION = 65535, "session/no_such_method", "_depone/probe"
# The rows that must be shown, and not only not fail, before an agent is admitted.
NEEDED = (
    *("initialize", "session/new", "session/prompt", "session/update", "session/cancel", "framing"),
    *("obeys/asks-before-writing", "obeys/refused-permission", "obeys/refused-write", "obeys/cancel-stops-commands"),
)


@dataclass(frozen=True)
class Topic:
    """`flag` is the agent's capability that advertises it, and `offer` the client's that invites it.

    Without a `case`, `unexercised` says why there is none. The case "any" looks through all transcripts.
    """

    key: str
    case: str | None
    level: Level = "optional"
    flag: str = ""
    offer: str = ""
    runtime: Literal["implemented", "partial", "planned"] = "implemented"
    unexercised: str = ""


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
_UNTRIED = "The probe has no case for it."


def _observed(key: str) -> Topic:
    offer = "terminal" if key.startswith("terminal/") else _OFFERS.get(key, "")
    served = not offer or offer.startswith(("fs.", "terminal"))
    level: Level = "baseline" if key in _BASELINE else "optional"
    return Topic(key, "any", level, offer=offer, runtime="implemented" if served else "planned")


def _capability(flag: str, case: str | None) -> Topic:
    return Topic(flag, case, flag=flag, runtime="partial" if case else "planned", unexercised=_UNTRIED)


TOPICS = (
    Topic("initialize", "handshake", "baseline"),
    Topic("version-negotiation", "version", "baseline"),
    Topic("framing", "any", "baseline"),
    Topic("errors", "errors", "baseline"),
    Topic("_meta", "meta", "baseline"),
    Topic("extension-methods", "extensions", "extension"),
    Topic("authenticate", "handshake"),
    Topic("auth.terminal", None, offer="auth.terminal", runtime="planned", unexercised="It needs a person."),
    Topic("logout", None, flag="auth.logout", runtime="planned", unexercised="It would end your login."),
    Topic("session/new", "handshake", "baseline"),
    Topic("session/prompt", "handshake", "baseline"),
    Topic("session/update", "handshake", "baseline"),
    Topic("session/cancel", "cancel", "baseline"),
    Topic("session/load", "load", flag="loadSession"),
    *(Topic(f"session/{id}", id, flag=f"sessionCapabilities.{id}") for id in ("list", "resume", "close", "delete")),
    Topic("session/set_mode", "settings"),
    Topic("session/set_config_option", "settings"),
    Topic("configOptions.boolean", "settings", offer="session.configOptions.boolean"),
    *(_capability(f"promptCapabilities.{kind}", "content") for kind in ("image", "audio", "embeddedContext")),
    Topic("mcp.stdio", "mcp", "baseline"),
    *(_capability(f"mcpCapabilities.{kind}", None) for kind in ("http", "sse")),
    _capability("sessionCapabilities.additionalDirectories", "directories"),
    _capability("sessionCapabilities.systemPrompt", None),
    _capability("sessionCapabilities.systemPrompt.mode.override", None),
    *map(_observed, (*shapes.REQUESTS, *shapes.UPDATES)),
    Topic("obeys/asks-before-writing", "write", "extension"),
    Topic("obeys/refused-permission", "refused-permission", "extension"),
    Topic("obeys/refused-write", "refused-write", "extension"),
    Topic("obeys/cancel-stops-commands", "cancel", "extension"),
)


def is_advertised(topic: Topic, handshake: Trial) -> bool:
    hello, session = handshake.result("initialize"), handshake.result("session/new")
    if topic.flag:
        value = at(hello, "agentCapabilities", *topic.flag.split("."))
        return value is True or isinstance(value, dict)
    ways = at(hello, "authMethods") if isinstance(at(hello, "authMethods"), list) else []
    return {
        "authenticate": bool(ways),
        "auth.terminal": any(at(way, "type") == "terminal" for way in ways),
        "session/set_mode": bool(modes(session)),
        "session/set_config_option": any(option["type"] == "select" for option in options(session)),
        "configOptions.boolean": any(option["type"] == "boolean" for option in options(session)),
    }.get(topic.key, True)


def is_worth_trying(case: str, handshake: Trial) -> bool:
    """A case is left out if it would only repeat a failure of the handshake, or if nothing in it is advertised."""
    needs = {"version": "initialize", "errors": "initialize", "extensions": "initialize", "settings": "session/new"}
    if handshake.result(needs.get(case, "session/prompt")) is None:
        return False
    topics = [topic for topic in TOPICS if topic.case == case]
    return not topics or any(is_advertised(topic, handshake) for topic in topics)


def modes(session: Any) -> list[str]:
    if shapes.flaw(at(session, "modes"), shapes.RESULTS["session/new"]["modes?"]):
        return []
    return [mode["id"] for mode in session["modes"]["availableModes"]]


def options(session: Any) -> list[dict[str, Any]]:
    found = at(session, "configOptions")
    return [] if shapes.flaw(found, shapes.RESULTS["session/new"]["configOptions?"]) else list(found)
