"""Says what a change does to a file that a diff of its lines would not show."""

from codecs import BOM_UTF8
from dataclasses import dataclass

from depone.core.change import ChangedFile
from depone.core.text import decode, shortened
from depone.report.translation import later
from depone.report.translation import translated as _

_EXECUTABLE = "100755"
_LINK = "120000"
_SUBMODULE = "160000"
_LONGEST_TARGET = 300
_NOT_TEXT = {
    "binary": later("A binary file, whose content is not shown."),
    "link": later("A symbolic link."),
    "submodule": later("A submodule."),
}


@dataclass(frozen=True)
class Version:
    """One side of a file in Git. `data` is the beginning of its content, or all of it."""

    mode: str
    sha: str
    size: int = 0
    data: bytes = b""

    @property
    def is_text(self) -> bool:
        return self.mode not in (_LINK, _SUBMODULE) and b"\0" not in self.data[:8000]


def of(file: ChangedFile, old: Version | None, new: Version | None) -> list[str]:
    """Return a sentence for each such change. A side is None if it does not exist, and both are if they are unknown."""
    notes = []
    if file.old_path:
        notes.append(_("Renamed from {path}.").format(path=file.old_path))
    if old is None and new is None:
        if file.kind != "text":
            notes.append(_(_NOT_TEXT[file.kind]))
        return notes
    notes += _of_mode(old, new)
    if old and new and old.sha == new.sha and (old.mode == _LINK) == (new.mode == _LINK):
        return [*notes, _("Its content is the same.")]
    return notes + _of_content(old, new)


def _of_mode(old: Version | None, new: Version | None) -> list[str]:
    was_executable = old is not None and old.mode == _EXECUTABLE
    if new is None or was_executable == (new.mode == _EXECUTABLE):
        return []
    if old is None:
        return [_("It is executable.")]
    if was_executable:
        sentence = _("It is no longer executable (mode {old} → {new}).")
    else:
        sentence = _("It is now executable (mode {old} → {new}).")
    return [sentence.format(old=old.mode, new=new.mode)]


def _of_content(old: Version | None, new: Version | None) -> list[str]:
    if old and new and old.is_text and new.is_text:
        return _of_saving(old, new)
    if old and new:
        return [_("It was {old}, and is now {new}.").format(old=_described(old), new=_described(new))]
    if new and not (new.is_text and new.size):
        return [_("Added: {what}.").format(what=_described(new))]
    if old and not (old.is_text and old.size):
        return [_("Deleted: {what}.").format(what=_described(old))]
    return []


def _described(version: Version) -> str:
    if version.mode == _SUBMODULE:
        return _("a submodule at commit {commit}").format(commit=version.sha[:12])
    if version.mode == _LINK:
        return _("a link to {target}").format(target=shortened(decode(version.data), _LONGEST_TARGET))
    if not version.size:
        return _("an empty file")
    if version.is_text:
        return _("a text file of {size} bytes").format(size=f"{version.size:,}")
    return _("a binary file of {size} bytes ({id})").format(size=f"{version.size:,}", id=version.sha[:8])


def _of_saving(old: Version, new: Version) -> list[str]:
    """Return how two texts differ in the way that they are saved."""
    if not old.data or not new.data:
        return []
    notes = []
    old_ends = _line_ends(old.data)
    new_ends = _line_ends(new.data)
    if old_ends and new_ends and old_ends != new_ends:
        notes.append(_("Its line ends change from {old} to {new}.").format(old=old_ends, new=new_ends))
    if old.data.startswith(BOM_UTF8) != new.data.startswith(BOM_UTF8):
        notes.append(_("A byte-order mark is added or removed."))
    are_whole = old.size == len(old.data) and new.size == len(new.data)
    if are_whole and old.data.endswith(b"\n") != new.data.endswith(b"\n"):
        notes.append(_("The line break at its end is added or removed."))
    return notes


def _line_ends(data: bytes) -> str:
    """Return "LF", "CRLF" or both, or nothing if there is no line break."""
    windows = data.count(b"\r\n")
    counts = {"LF": data.count(b"\n") - windows, "CRLF": windows}
    return " + ".join(name for name, number in counts.items() if number)
