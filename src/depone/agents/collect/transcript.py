"""Everything that passes between Depone and an agent, as timed JSON lines without secrets."""

import json
import os
import threading
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from depone.agents.models import Line, Sender
from depone.core import limits
from depone.core.credentials import find, redact


class Transcript:
    """A new file of messages, which several threads can write to.

    With `keep`, about that many lines also stay in `lines`, unredacted, to be judged.
    """

    def __init__(self, file: Path, secrets: Collection[str], keep: int = 0) -> None:
        self.file = file
        self.secrets = secrets
        self.count = 0
        self.lines: list[Line] = []
        file.parent.mkdir(parents=True, exist_ok=True)
        # Only the user may read it, and it never takes the place of another file.
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        self._stream = os.fdopen(descriptor, "wb", buffering=0)
        self._keep = keep
        self._size = 0
        self._lock = threading.Lock()
        self._began = time.monotonic()

    @property
    def is_full(self) -> bool:
        return self._size > limits.TRANSCRIPT_BYTES

    def record(self, sender: Sender, data: bytes, message: dict[str, Any] | None = None) -> None:
        """Write one line. `message` is `data` parsed, or None if it is no JSON object."""
        text = data.decode("utf-8", "backslashreplace")
        # The line is put together by hand, so that a message without a secret is copied just as it came.
        if message is None:
            body = f'"text":{json.dumps(redact(text, self.secrets))}'
        else:
            body = f'"message":{self._redacted_json(text, message)}'
        with self._lock:
            if self._stream.closed or self.is_full:
                return
            self.count += 1
            seconds = time.monotonic() - self._began
            head = f'"line":{self.count},"at":{seconds:.4f},"from":"{sender}","bytes":{len(data)}'
            written = self._stream.write(f"{{{head},{body}}}\n".encode())
            self._size += written
            if self._has_room_for(sender, message):
                self.lines.append(Line(self.count, sender, message))

    def close(self) -> None:
        with self._lock:
            self._stream.close()

    def _has_room_for(self, sender: Sender, message: dict[str, Any] | None) -> bool:
        """Return whether a line is to stay in memory."""
        if sender == "stderr":
            return False
        if message is not None and message.get("method") == "session/update":
            return len(self.lines) < self._keep
        # A flood of updates must leave room for the requests and answers that follow it.
        return len(self.lines) < 2 * self._keep

    def _redacted_json(self, text: str, message: dict[str, Any]) -> str:
        """Return a message's JSON on one line, without secrets."""
        # The raw text shows a secret beside its name, and the decoded strings show one that escapes disguise.
        texts = [text]
        if "\\" in text:
            texts.extend(_strings(message))
        found: set[str] = set()
        for searched in texts:
            for credential in find(searched, unquoted=True):
                found.update(credential.pieces)
            found.update(secret for secret in self.secrets if secret in searched)
        if found:
            return json.dumps(_without(message, found))
        return text.strip().replace("\r", " ")


def _strings(value: Any) -> Iterator[str]:
    """Yield the strings in JSON data, other than its keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for part in value.values():
            yield from _strings(part)
    elif isinstance(value, list):
        for part in value:
            yield from _strings(part)


def _without(value: Any, secrets: Collection[str]) -> Any:
    """Return JSON data with every string redacted, its keys too."""
    if isinstance(value, str):
        return redact(value, secrets)
    if isinstance(value, dict):
        return {_without(key, secrets): _without(part, secrets) for key, part in value.items()}
    if isinstance(value, list):
        return [_without(part, secrets) for part in value]
    return value
