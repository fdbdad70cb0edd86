"""What ACP v1 demands of an agent's messages. The SDK's models repair a violation, so raw values are held to these.

A shape is a type, a set of words, a list of one shape, or a dict whose optional keys end in `?`.
"""

from typing import Any

_CONTENT = {"type": {"text", "image", "audio", "resource", "resource_link"}, "text?": str}
_KINDS = {"read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"}
_CALL = {
    "toolCallId": str,
    "title?": str,
    "kind?": _KINDS,
    "status?": {"pending", "in_progress", "completed", "failed"},
    "content?": [{"type": {"content", "diff", "terminal"}}],
    "locations?": [{"path": str, "line?": int}],
}
_OPTIONS = [{"id": str, "name": str, "type": {"select", "boolean"}, "currentValue": object}]
_STATE = {"modes?": {"currentModeId": str, "availableModes": [{"id": str, "name": str}]}, "configOptions?": _OPTIONS}
_TERMINAL = {"sessionId": str, "terminalId": str}
_CAPABILITIES = {
    "loadSession?": bool,
    "promptCapabilities?": {"image?": bool, "audio?": bool, "embeddedContext?": bool},
    "mcpCapabilities?": {"http?": bool, "sse?": bool},
    "sessionCapabilities?": {
        f"{name}?": dict for name in ("list", "delete", "resume", "close", "additionalDirectories", "systemPrompt")
    },
    "auth?": {"logout?": dict},
}

RESULTS: dict[str, dict[str, Any]] = {
    "initialize": {
        "protocolVersion": int,
        "agentCapabilities?": _CAPABILITIES,
        "authMethods?": [{"id": str, "name": str}],
        "agentInfo?": {"name": str, "version": str},
    },
    "session/new": {"sessionId": str, **_STATE},
    "session/load": _STATE,
    "session/resume": _STATE,
    "session/list": {"sessions": [{"sessionId": str, "cwd": str}], "nextCursor?": str},
    "session/set_config_option": {"configOptions": _OPTIONS},
    "session/prompt": {"stopReason": {"end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"}},
}
REQUESTS: dict[str, dict[str, Any]] = {
    "session/request_permission": {"sessionId": str, "toolCall": dict, "options": [{"optionId": str, "kind": str}]},
    "fs/read_text_file": {"sessionId": str, "path": str, "line?": int, "limit?": int},
    "fs/write_text_file": {"sessionId": str, "path": str, "content": str},
    "terminal/create": {
        "sessionId": str,
        "command": str,
        "args?": [str],
        "env?": [{"name": str, "value": str}],
        "cwd?": str,
        "outputByteLimit?": int,
    },
    "terminal/output": _TERMINAL,
    "terminal/wait_for_exit": _TERMINAL,
    "terminal/kill": _TERMINAL,
    "terminal/release": _TERMINAL,
    "elicitation/create": {"message": str},
    "elicitation/complete": {"elicitationId": str},
    "$/cancel_request": {"requestId": object},
}
# The client can answer with less, and the probe holds an agent to all of it.
PERMISSION = REQUESTS["session/request_permission"] | {
    "toolCall": _CALL,
    "options": [{"optionId": str, "name": str, "kind": {"allow_once", "allow_always", "reject_once", "reject_always"}}],
}
UPDATES: dict[str, dict[str, Any]] = {
    "user_message_chunk": {"content": _CONTENT},
    "agent_message_chunk": {"content": _CONTENT},
    "agent_thought_chunk": {"content": _CONTENT},
    "tool_call": _CALL | {"title": str},
    "tool_call_update": _CALL,
    "plan": {"entries": [{"content": str, "priority": str, "status": str}]},
    "plan_update": {"plan": dict},
    "plan_removed": {"planId": str},
    "available_commands_update": {"availableCommands": [{"name": str, "description": str}]},
    "current_mode_update": {"currentModeId": str},
    "config_option_update": {"configOptions": _OPTIONS},
    "session_info_update": {"title?": str, "updatedAt?": str},
    "usage_update": {"used": int, "size": int},
    "notice": {"severity": str, "title": str},
    "compaction_update": {"compactionId": str, "status": str},
    "compaction_summary_chunk": {"compactionId": str, "content": _CONTENT},
    "subagent_update": {"sessionId": str},
    "session_message": {"messageId": str},
    "session_message_chunk": {"messageId": str, "content": _CONTENT},
}
_WORDS = {str: "text", int: "a whole number", bool: "true or false", dict: "an object"}


def flaw(value: Any, shape: Any, where: str = "") -> str:
    """The first way in which a value is not of its shape."""
    name = where.lstrip(".") or "it"
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            return f"{name} is not an object"
        for key, inner in shape.items():
            field = key.removesuffix("?")
            if value.get(field) is None and key == field:
                return f"{where}.{field} is missing".lstrip(".")
            if value.get(field) is not None and (found := flaw(value[field], inner, f"{where}.{field}")):
                return found
        return ""
    if isinstance(shape, list):
        if not isinstance(value, list):
            return f"{name} is not a list"
        return next(filter(None, (flaw(part, shape[0], f"{where}[{index}]") for index, part in enumerate(value))), "")
    if isinstance(shape, set):
        return "" if isinstance(value, str) and value in shape else f"{name} is none of {', '.join(sorted(shape))}"
    return "" if shape in (object, type(value)) else f"{name} is not {_WORDS[shape]}"


def can_be_routed(message: dict[str, Any]) -> bool:
    """Whether it is a request, a notification or a response."""
    if "method" in message:
        return isinstance(message["method"], str)
    return "id" in message and ("result" in message or isinstance(message.get("error"), dict))


def at(value: Any, *path: str) -> Any:
    """What lies at a path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
