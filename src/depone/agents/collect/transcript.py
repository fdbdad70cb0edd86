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
    """With `keep`, that many lines also stay in memory, unredacted, to be judged."""

    def __init__(self, file: Path, secrets: Collection[str], keep: int = 0) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self.file, self.secrets, self.count = file, secrets, 0
        self.lines: list[Line] = []
        self._stream = os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb", buffering=0)
        self._keep, self._size, self._lock, self._began = keep, 0, threading.Lock(), time.monotonic()

    @property
    def is_full(self) -> bool:
        return self._size > limits.TRANSCRIPT_BYTES

    def record(self, sender: Sender, data: bytes, message: dict[str, Any] | None = None) -> None:
        """A message that holds no secret is copied as it came."""
        text = data.decode("utf-8", "backslashreplace")
        body = f'"text":{json.dumps(redact(text, self.secrets))}' if message is None else self._field(text, message)
        with self._lock:
            if self._stream.closed or self.is_full:
                return
            self.count += 1
            head = f'"line":{self.count},"at":{time.monotonic() - self._began:.4f},"from":"{sender}"'
            self._size += self._stream.write(f'{{{head},"bytes":{len(data)},{body}}}\n'.encode())
            is_update = message is not None and message.get("method") == "session/update"
            if sender != "stderr" and len(self.lines) < self._keep * (1 if is_update else 2):
                self.lines.append(Line(self.count, sender, message))

    def close(self) -> None:
        with self._lock:
            self._stream.close()

    def _field(self, text: str, message: dict[str, Any]) -> str:
        """The raw text shows a secret beside its name, and the decoded strings one that escapes disguise."""
        texts = [text, *(_strings(message) if "\\" in text else ())]
        found = {piece for one in texts for credential in find(one, unquoted=True) for piece in credential.pieces}
        found |= {secret for secret in self.secrets if any(secret in one for one in texts)}
        text = json.dumps(_without(message, found)) if found else text.strip().replace("\r", " ")
        return f'"message":{text}'


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _without(value: Any, secrets: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {_without(key, secrets): _without(part, secrets) for key, part in value.items()}
    if isinstance(value, list):
        return [_without(part, secrets) for part in value]
    return redact(value, secrets) if isinstance(value, str) else value
