"""A work tree that is made without Git, and the guard's reading of a command in it. No command is ever run."""

from depone.guard.effects import HIDDEN_WRITE, RUN, UNSEEN
from depone.guard.shell import script

FILES = {
    ".git/HEAD": "ref: refs/heads/topic\n",
    ".git/refs/heads/docs": "",
    ".env": "",
    ".env.example": "",
    "a": "",
    "b": "",
    "docs/page.md": "",
    "src/one.py": "",
    "src/deep/two.py": "",
    "fix.diff": "--- a/src/one.py\n+++ b/src/one.py\n",
}


def write_files(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def work_tree(folder):
    """Return a work tree on the branch `topic`. It also has a branch `docs`, and an empty folder `empty`."""
    root = write_files(folder.resolve() / "work", FILES)
    (root / "empty").mkdir()
    return root


def described(effects, root):
    """Return effects as in `read a, write b`, without hidden writes. A command that is a hazard shows only that.

    Paths are relative to the root, and `…` is the part that a command does not show.
    """
    parts = []
    for effect in effects:
        if effect.kind == RUN:
            parts.append(f"{effect.hazard} {effect.detail}")
        elif effect.kind != HIDDEN_WRITE:
            parts.append(f"{effect.kind} {effect.target} {effect.hazard or effect.detail}")
    text = ", ".join(part.strip() for part in parts)
    return text.replace(f"{root}/", "").replace(UNSEEN, "…")


def effects_of_line(line, root):
    return described(script.of_line(line, str(root)), root)
