"""Files of JSON lines, which a run appends to as it goes, so that it can be stopped and resumed."""

import json


def read(path):
    """Return the rows of a file by their id. Of two rows with one id, the later counts."""
    rows = {}
    if path.exists():
        for line in path.read_text().splitlines():
            row = json.loads(line)
            rows[row["id"]] = row
    return rows


def append(path, row):
    """Add a row in a single write, so that two processes can share a file."""
    with path.open("ab", buffering=0) as file:
        file.write(json.dumps(row).encode() + b"\n")
