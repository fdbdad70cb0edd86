"""Reads the user's last prompt from a client's transcript, which has one JSON object on each line."""

import json
import os

from depone.hook.clients import PREFIX

_MOST_BYTES = 8 << 20


def last_prompt(file: str) -> str:
    """Return what the user last wrote, or an empty string if the end of the transcript does not show that."""
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, "rb") as stream:
            stream.seek(max(0, os.path.getsize(file) - _MOST_BYTES))
            lines = stream.read(_MOST_BYTES).splitlines()
    except OSError:
        return ""
    for line in reversed(lines):
        try:
            text = _text_of_user(json.loads(line))
        except (ValueError, AttributeError, TypeError):
            continue
        # A client files the hook's own objection as a message of the user's.
        if text.strip() and PREFIX not in text[:200]:
            return text
    return ""


def _text_of_user(entry: dict[str, object]) -> str:
    """Return the text of an entry by the user. A tool's result is filed as theirs too, and has none."""
    message = entry.get("message") or entry.get("payload") or entry
    if not isinstance(message, dict) or entry.get("isMeta") or entry.get("isSidechain"):
        return ""
    if "user" not in (message.get("role"), entry.get("role"), entry.get("type")):
        return ""
    content = message.get("content") or message.get("parts") or []
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content)
