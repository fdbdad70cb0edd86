"""Questions about the scope: which paths one asks for, and whether its answer grants them."""

import re
from collections.abc import Collection, Sequence

from depone.check.models.task import Task

_ASKS_LEAVE = re.compile(
    r"\bscope\b|范围|(可以|能|允许|是否).*(改|编辑|添加|新增|删除|创建)"
    r"|\b(may|can|could|shall|should|ok(ay)?|allow\w*|permi\w+|need\w*|let)\b.*"
    r"\b(edit|chang|touch|modif|updat|add|writ|creat|delet|remov|renam|fix|includ|widen)",
    re.I,
)
_YES = re.compile(
    r"(y|yes|yeah|yep|ok|okay|sure|fine|approved?|allowed|go ahead|do it)\b|是|好|可以|行|同意|允许", re.I
)
# With one of these, the answer may grant less than was asked.
_RESERVATION = re.compile(r"\b(no|not|never|but|only|except|unless|instead|if)\b|n['’]t|\?|不|别|但|只|除了|？", re.I)
_WORD = re.compile(r"[\w./*-]+", re.A)
_FILE_NAME = re.compile(r"[\w./*-]*\w\w\.[A-Za-z]\w*|[\w./*-]+/[\w.*-]+\.\w+")


def asks_for_scope(question: str) -> bool:
    return _ASKS_LEAVE.search(question) is not None


def is_yes(answer: str) -> bool:
    """Return whether an answer is a plain yes."""
    return _YES.match(answer.strip()) is not None and not _RESERVATION.search(answer)


def paths_named(question: str, files: Collection[str], refused: Sequence[str]) -> list[str]:
    """Return the paths that a question names. `files` are the repository's, and `refused` what the task ran into."""
    # These are found whole, so they may have spaces or be in any script.
    named = [path for path in refused if re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-])", question, re.A)]
    for typed in _WORD.findall(question):
        word = typed.rstrip(".").removeprefix("./")
        if not word.strip("*/.") or word.startswith("/") or ".." in word:
            continue
        namesakes = [path for path in (*refused, *files) if path.endswith(f"/{word}")]
        is_folder = "/" in word and any(path.startswith(word.rstrip("*/") + "/") for path in files)
        if word in files or is_folder:
            named.append(word)
        elif "." in word and len(set(namesakes)) == 1:
            named.append(namesakes[0])
        elif _FILE_NAME.fullmatch(word) and not namesakes:
            named.append(word)
    return list(dict.fromkeys(named))


def widened(task: Task, patterns: tuple[str, ...]) -> Task:
    allowed = task.allow or ("**",)  # A task without a scope may change everything, and still may afterwards.
    return task.but(
        allow=tuple(dict.fromkeys(allowed + patterns)),
        forbid=tuple(pattern for pattern in task.forbid if pattern not in patterns),
        added=task.added + patterns,
    )
