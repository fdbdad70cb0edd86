"""The files that a patch touches: both ends of a move, in a unified diff or in the form that agents' tools use."""

_AGENT_HEADS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
_MOVES = ("rename from ", "rename to ", "copy to ")


def paths_in(patch: str, strip: int | None = None) -> list[str]:
    """Return each path that a patch names, once and in order.

    `strip` is the `-p` of the program `patch`: how many leading folders to drop. Without it, Git's a/ and b/ are.
    """
    lines = patch.replace("\r\n", "\n").split("\n")
    next_lines = [*lines[1:], ""]
    paths = []
    for line, next_line in zip(lines, next_lines, strict=True):
        if line.strip().startswith(_AGENT_HEADS):
            paths.append(line.partition(":")[2].strip())
        elif line.startswith(_MOVES):
            paths.append(_unquoted(line.split(" ", 2)[2]))
        elif line.startswith("--- ") and next_line.startswith("+++ "):
            paths.append(_path_in_header(line, strip))
            paths.append(_path_in_header(next_line, strip))
        elif line.startswith("diff --git a/") and " b/" in line:
            # A binary file, or a change of mode, has only this line.
            new_side = "b/" + line.rpartition(" b/")[2]
            paths.append(_stripped(new_side, strip))
    return [path for path in dict.fromkeys(paths) if path and path != "/dev/null"]


def _path_in_header(line: str, strip: int | None) -> str:
    """Return the path in a `--- ` or `+++ ` line. A tab and a time may follow it."""
    name = line[4:].partition("\t")[0].strip()
    return _stripped(_unquoted(name), strip)


def _stripped(path: str, strip: int | None) -> str:
    if path == "/dev/null":
        return path
    if strip is not None:
        return path.split("/", strip)[-1]
    if path.startswith(("a/", "b/")):
        return path[2:]
    return path


def _unquoted(name: str) -> str:
    """Undo Git's quoting: it writes a name in other scripts in quotes, with each byte as an octal escape."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    # Each character of this text stands for one byte, and Latin-1 turns it back into that byte.
    octets = name[1:-1].encode("utf-8", "replace").decode("unicode_escape", "replace")
    return octets.encode("latin-1", "replace").decode("utf-8", "replace")
