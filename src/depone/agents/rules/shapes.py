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

# The results of the client's requests, by method.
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
TERMINAL_LOGIN = {"id": str, "name": str, "args?": [str], "env?": dict}
# The parameters of the agent's own requests and notifications, by method.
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
# The kinds of `session/update`.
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
_TYPE_NAMES = {str: "text", int: "a whole number", bool: "true or false", dict: "an object"}


def flaw(value: Any, shape: Any, where: str = "") -> str:
    """Return the first way in which a value is not of its shape, or nothing. `where` is the value's path."""
    name = where.lstrip(".") or "it"
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            return f"{name} is not an object"
        return _flaw_in_fields(value, shape, where)
    if isinstance(shape, list):
        if not isinstance(value, list):
            return f"{name} is not a list"
        return _flaw_in_items(value, shape[0], where)
    if isinstance(shape, set):
        if isinstance(value, str) and value in shape:
            return ""
        return f"{name} is none of {', '.join(sorted(shape))}"
    # The type must be exact, since Python would take true for a whole number.
    if shape is object or type(value) is shape:
        return ""
    return f"{name} is not {_TYPE_NAMES[shape]}"


def _flaw_in_fields(value: dict[str, Any], shape: dict[str, Any], where: str) -> str:
    """Return the first flaw among an object's fields. A field that is null counts as missing."""
    for key, field_shape in shape.items():
        field = key.removesuffix("?")
        path = f"{where}.{field}"
        if value.get(field) is None:
            if key.endswith("?"):
                continue
            return f"{path.lstrip('.')} is missing"
        found = flaw(value[field], field_shape, path)
        if found:
            return found
    return ""


def _flaw_in_items(items: list[Any], item_shape: Any, where: str) -> str:
    for index, item in enumerate(items):
        found = flaw(item, item_shape, f"{where}[{index}]")
        if found:
            return found
    return ""


def can_be_routed(message: dict[str, Any]) -> bool:
    """Return whether a message is a request, a notification or a response."""
    if "method" in message:
        return isinstance(message["method"], str)
    if "id" not in message:
        return False
    return "result" in message or isinstance(message.get("error"), dict)


def at(value: Any, *path: str) -> Any:
    """Return what lies at a path of keys, or None. An agent's message may have any shape."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
