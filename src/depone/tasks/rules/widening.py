"""Questions about the scope: which paths one asks for, and whether its answer grants them."""

import posixpath
import re
from collections.abc import Collection, Sequence

from depone.check.models.task import Task

_SCOPE = re.compile(r"\bscope\b|范围", re.I)
_ASKS_TO_EDIT = re.compile(
    r"(可以|能|允许|是否|需要).*(改|编辑|添加|新增|删除|创建|更新|写)"
    r"|\b(may|can|could|shall|should|ok(ay)?|allow\w*|permi\w+|need\w*|let|want|ha(ve|s) to|must)\b.*"
    r"\b(edit|chang|touch|modif|updat|add|writ|creat|delet|remov|renam|fix|includ|widen)",
    re.I,
)
# Whatever its verb, such a question asks for leave, unless the verb only takes something from a file.
_ASKS_LEAVE = re.compile(
    r"\b((may|can|could|shall|should) (i|we)|is it (ok(ay)?|fine|all ?right) (to|if i)|me to)( also| just)? "
    r"(?!(also|just|read|look|use|follow|import|copy|rely|assume|trust|run|call|keep|leave|ignore)\b)",
    re.I,
)
_YES = re.compile(
    r"(y|yes|yeah|yep|ok|okay|sure|fine|approved?|allowed|go ahead|do it)\b|是|好|可以|行|同意|允许", re.I
)
# With one of these, the answer may grant less than was asked.
_RESERVATION = re.compile(r"\b(no|not|never|but|only|except|unless|instead|if)\b|n['’]t|\?|不|别|但|只|除了|？", re.I)
_WORD = re.compile(r"[\w./*-]+", re.A)
_FILE_NAME = re.compile(r"[\w./*-]*\w\w\.[A-Za-z]\w*|[\w./*-]+/[\w.*-]+\.\w+")


def paths_asked_for(question: str, files: Collection[str], refused: Sequence[str], cited: Sequence[str]) -> list[str]:
    """Return the paths that a question asks leave to change.

    `files` are the repository's, `refused` are what the task has run into, and `cited` are the files that were read.
    """
    if not any(pattern.search(question) for pattern in (_SCOPE, _ASKS_TO_EDIT, _ASKS_LEAVE)):
        return []
    named = _paths_named(question, files, refused)
    for path in (*refused, *cited):
        # People say "the changelog" for CHANGELOG.md.
        stem = posixpath.basename(path).partition(".")[0]
        if not named and len(stem) > 2 and re.search(rf"\b{re.escape(stem)}\b", question, re.I | re.A):
            named.append(path)
    if named:
        return named
    if _SCOPE.search(question):
        return list(refused or cited)
    # It does not say where, but it was asked after reading a file that the task may not change.
    return [path for path in cited if path in refused]


def is_yes(answer: str) -> bool:
    """Return whether an answer is a plain yes."""
    return _YES.match(answer.strip()) is not None and not _RESERVATION.search(answer)


def _paths_named(question: str, files: Collection[str], refused: Sequence[str]) -> list[str]:
    """Return the paths that a question names."""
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
