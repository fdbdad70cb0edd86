"""The files that a patch touches: both ends of a move, in a unified diff or in the form that agents' tools use."""

_AGENT_HEADS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
_MOVES = ("rename from ", "rename to ", "copy to ")


def paths_in(patch: str, strip: int | None = None) -> list[str]:
    """`strip` is patch's -p. Without it, Git's a/ and b/ are dropped."""
    found, lines = [], patch.replace("\r\n", "\n").split("\n")
    for line, after in zip(lines, [*lines[1:], ""], strict=True):
        if line.strip().startswith(_AGENT_HEADS):
            found.append(line.partition(":")[2].strip())
        elif line.startswith(_MOVES):
            found.append(_unquoted(line.split(" ", 2)[2]))
        elif line.startswith("--- ") and after.startswith("+++ "):
            found += [_stripped(_unquoted(side[4:].partition("\t")[0].strip()), strip) for side in (line, after)]
        elif line.startswith("diff --git a/") and " b/" in line:
            found.append(_stripped("b/" + line.rpartition(" b/")[2], strip))
    return [path for path in dict.fromkeys(found) if path and path != "/dev/null"]


def _stripped(path: str, strip: int | None) -> str:
    depth = path.startswith(("a/", "b/")) if strip is None else strip
    return path if path == "/dev/null" else path.split("/", depth)[-1]


def _unquoted(name: str) -> str:
    """Git writes a name in other scripts in quotes, with each byte as an octal escape."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    octets = name[1:-1].encode("utf-8", "replace").decode("unicode_escape", "replace")
    return octets.encode("latin-1", "replace").decode("utf-8", "replace")
