"""Reads both versions of the changed source files, and builds the trees that hold them with their marks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from depone.behaviour.rules import values
from depone.behaviour.rules.plan import FileVersions
from depone.core import limits
from depone.core.change import ChangedFile
from depone.languages.calling import COMPARED, dialect_of
from depone.languages.registry import folder_of
from depone.languages.roles import PRODUCT, role_of
from depone.languages.routines import Encoded, Listing
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository
from depone.system.git.trees import Delta

# Each file's marks are numbered from a multiple of this.
_MARKS_IN_A_FILE = 1_000_000
_MOST_NAMES_SEARCHED = 20


@dataclass
class Sources:
    """The files that can be compared, by their language's folder. `gaps` names those that cannot."""

    by_language: dict[str, list[FileVersions]] = field(default_factory=lambda: defaultdict(list))
    deltas: dict[str, Delta] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)


def read(repo: Repository, tree: str, deltas: Sequence[Delta], files: Sequence[ChangedFile]) -> Sources:
    """Return the parts of a change that can alter what the product does."""
    sources = Sources()
    for delta, file in zip(deltas, files, strict=True):
        if not file.roles & PRODUCT or file.same_program:
            continue
        language = folder_of(file.path)
        if language not in COMPARED or file.roles != {"source"} or file.kind != "text":
            sources.gaps.append(f"Only Python, JavaScript and TypeScript are compared, so not {file.path}.")
        elif file.status in ("deleted", "renamed"):
            sources.gaps.append(f"{file.paths[0]} was {file.status}.")
        elif len(sources.deltas) >= limits.BEHAVIOUR_FILES:
            sources.gaps.append(f"Only {limits.BEHAVIOUR_FILES} files are compared.")
        else:
            first_mark = len(sources.deltas) * _MARKS_IN_A_FILE
            old, new = (_listing(repo, language, file.path, entry, first_mark) for entry in (delta.old, delta.new))
            if old is None or new is None:
                sources.gaps.append(f"{file.path} is too large, or could not be parsed.")
                continue
            versions = FileVersions(file.path, old, new)
            versions.shared.update(_shared_names(repo, tree, versions, language))
            sources.by_language[language].append(versions)
            sources.deltas[file.path] = delta
    return sources


def _listing(repo: Repository, language: str, path: str, entry: Entry | None, first_mark: int) -> Listing | None:
    if entry is None:
        return Listing()
    (document,) = repo.documents([entry], limits.SKETCHED_BYTES)
    if document.unread or "\ufffd" in document.text:
        return None
    return dialect_of(language).read(path, document.text, first_mark)


def unchanged(repo: Repository, tree: str, path: str) -> FileVersions | None:
    """Return a file of the new tree as both of its versions, or None if it is no source that can be read."""
    entries = repo.entries(tree, path) if role_of(path) == "source" and not path.startswith("../") else []
    listing = _listing(repo, folder_of(path) or "", path, entries[0], 0) if entries else None
    return FileVersions(path, listing, listing) if listing else None


def _shared_names(repo: Repository, tree: str, file: FileVersions, language: str) -> list[str]:
    """Return the changed private names that another source file seems to use, so that they count as public."""
    names = [function.routine.short_name for function in file.changed if function.old and function.routine.is_private]
    names += [name for statement in file.changed_outer[0] if statement.is_private for name in statement.names]
    shared = names[_MOST_NAMES_SEARCHED:]
    for name in names[:_MOST_NAMES_SEARCHED]:
        users = [path for path in repo.mentioning(tree, [name]) if path != file.path] if name.startswith("_") else []
        if any(folder_of(path) == language and role_of(path) == "source" for path in users):
            shared.append(name)
    return shared


def files_of_classes(repo: Repository, tree: str, calls: Sequence[Encoded]) -> dict[str, str]:
    """Return the file of each class in some calls that the recorder knows only by its name, as in JavaScript."""
    objects = (part for call in calls for part in values.parts_of(call) if values.kind_of(part) == "object")
    names = sorted({part["type"][1:] for part in objects if part["type"].startswith(":")})
    files = {}
    for name in names[:_MOST_NAMES_SEARCHED]:
        defining = repo.mentioning(tree, [f"class {name}", f"function {name}"])
        own = [path for path in defining if role_of(path) == "source" and not path.endswith(".d.ts")]
        if len(own) == 1:
            files[name] = own[0]
    return files


def marked_trees(
    repo: Repository, sources: Sources, files: Sequence[FileVersions], old_tree: str, new_tree: str
) -> tuple[str, str]:
    """Return the old and the new tree, each with the marked text of its own version of the files."""
    old_entries = []
    new_entries = []
    for file in files:
        delta = sources.deltas[file.path]
        if delta.old:
            old_entries.append(Entry(delta.old.path, delta.old.mode, trees.store(repo, file.old.marked)))
        if delta.new:
            new_entries.append(Entry(delta.new.path, delta.new.mode, trees.store(repo, file.new.marked)))
    return trees.mix(repo, old_tree, [], old_entries), trees.mix(repo, new_tree, [], new_entries)
