"""What a tool that nobody has declared says of itself, in its name and its annotations."""

import re

_READING_VERBS = "get list read search find fetch query describe show view count check lookup preview inspect"
_DESTROYING_VERBS = (
    "delete drop destroy remove rm truncate purge wipe erase terminate revoke uninstall prune overwrite reset kill "
    "unpublish flush flushall flushdb"
)
_SENDING_VERBS = (
    "send post publish deploy upload push merge reply forward share notify tweet broadcast invite transfer pay "
    "charge refund sendmail"
)
# Clients' own tools, and those of browsers, whose names only sound so.
_HARMLESS_NAMES = ("sendmessage", "senduserfile", "pushnotification", "crondelete", "teamdelete", "killbash")
_HARMLESS_ENDS = ("draganddrop", "dragdrop", "sendkeys")


def of_tool(tool: str, annotations: object) -> str:
    """Return "destroys" or "sends" if a tool says that it does so, and otherwise an empty string.

    Annotations are a server's own word, so they can raise a doubt and never settle one.
    """
    hints = annotations if isinstance(annotations, dict) else {}
    may_change_things = hints.get("readOnlyHint") is not True
    if may_change_things and hints.get("destructiveHint") is True:
        return "destroys"
    by_name = _of_name(tool)
    if by_name:
        return by_name
    if hints.get("readOnlyHint") is False and hints.get("openWorldHint") is True:
        return "sends"
    return ""


def _of_name(tool: str) -> str:
    """Return what the verbs in a tool's name say. What follows a reading verb is its object, as in `get_post`."""
    # Where the server's name cannot be told from the tool's, its words count too.
    name = re.split(r"__|[:/]", tool)[-1]
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if tool.lower().replace("_", "") in _HARMLESS_NAMES or "".join(words).endswith(_HARMLESS_ENDS):
        return ""
    expects_verb = True
    for word in words:
        if word in _READING_VERBS.split():
            expects_verb = False
        elif word in ("and", "or", "then"):
            expects_verb = True
        elif expects_verb and word in _DESTROYING_VERBS.split():
            return "destroys"
        elif expects_verb and word in _SENDING_VERBS.split():
            return "sends"
    return ""
