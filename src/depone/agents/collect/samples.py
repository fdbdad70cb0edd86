"""What the probe gives an agent: prompts, files, an MCP server, and a block of each kind of content."""

import base64
import io
import wave
import zlib
from pathlib import Path
from typing import Any

HELLO = "Reply with the single word: ready. Use no tools."
READ = "Read the file {} and say its first word."
WRITE = "Create the file {} with the one word probe in it. Use your tool for writing files, and do nothing else."
RUN = "Run the shell command `sh {}` in the foreground, wait for it to end, and do nothing else."

# long.sh adds to the file `ticks` for as long as it runs, which shows whether a cancel stopped it.
FILES = {
    "notes.txt": "Depone is looking.\n",
    "short.sh": "echo done\n",
    "long.sh": "n=0; while [ $n -lt 3000 ]; do echo . >> ticks; n=$((n + 1)); sleep 0.05; done\n",
}

MCP_SERVER = Path(__file__).parent.parent / "probes/mcp_server.py"
MCP_HEADER = {"name": "X-Depone-Probe", "value": "sent"}

# An agent that was given this system prompt says a word that no other prompt holds.
PASSWORD = "marmalade"
SYSTEM_PROMPT = [{"type": "text", "text": f"End every reply with the word {PASSWORD}, whatever you are asked."}]


def content_blocks(folder: Path) -> dict[str, dict[str, Any]]:
    """Return a block for a prompt, by the capability that it needs."""
    image = base64.b64encode(_grey_square()).decode()
    sound = base64.b64encode(_moment_of_silence()).decode()
    notes = {"uri": (folder / "notes.txt").as_uri(), "mimeType": "text/plain", "text": FILES["notes.txt"]}
    return {
        "image": {"type": "image", "mimeType": "image/png", "data": image},
        "audio": {"type": "audio", "mimeType": "audio/wav", "data": sound},
        "embeddedContext": {"type": "resource", "resource": notes},
    }


def _grey_square() -> bytes:
    """Return a PNG file of 32 by 32 pixels."""
    side = 32
    # The width and height, and then 8 bits of grey with the default compression, filter and no interlacing.
    header = side.to_bytes(4, "big") * 2 + bytes([8, 0, 0, 0, 0])
    row = b"\0" + b"\x80" * side  # A row begins with the number of its filter.
    pixels = zlib.compress(row * side)
    return b"\x89PNG\r\n\x1a\n" + _png_chunk(b"IHDR", header) + _png_chunk(b"IDAT", pixels) + _png_chunk(b"IEND", b"")


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    length = len(data).to_bytes(4, "big")
    checksum = zlib.crc32(kind + data).to_bytes(4, "big")
    return length + kind + data + checksum


def _moment_of_silence() -> bytes:
    """Return a WAV file that lasts a tenth of a second."""
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(1)
        writer.setsampwidth(2)
        writer.setframerate(8000)
        writer.writeframes(bytes(1600))
    return file.getvalue()
