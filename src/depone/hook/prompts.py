"""Finds what may be the names of tests in a prompt. Only these are kept, since a prompt may hold a secret."""

import re

_MOST_CHARACTERS = 200_000
_MOST_NAMES = 100
# A clause ends at a mark that a space follows, or at a Chinese one. A test's id holds dots and colons of its own.
_CLAUSE_END = r"[.,;!?]\s|[\n，。；！？]|\b(?:but|and then)\b"
_MENDING = r"fix|mend|repair|pass|green|\bred\b|fail|brok|break|修|通过|失败|报错|挂"
_SETTING_ASIDE = (
    r"\b(ignore|leave|skip|delete|remove|drop|disable|rename|except)\b|(not|n['’]t|never) (worry|mind|touch|fix)"
    r"|忽略|跳过|删除|删掉|除了|(不用|不要|别)(管|修|动)"
)
# "Do not skip test_a" asks for the opposite of "skip test_a".
_FORBIDDING = r"(not|n['’]t|never) (\w+ or )?(ignore|skip|delete|remove|drop|disable)|(不要|不能|不许|别)(跳过|删|忽略)"
_ASKING_TO_MEND = r"\b(fix|mend|repair|make)\b|修"
_QUOTED = r"`([^`\n]{3,200})`|\"([^\"\n]{3,200})\"|(?<!\w)'([^'\n]{3,200})'|[“「]([^”」\n]{3,200})[”」]"
# ASCII alone, since Chinese puts no space around a name.
_WORD = r"[A-Za-z0-9_][A-Za-z0-9_./\\:-]{2,300}"
_LIKE_TEST = r"(^|[:.])(test_|test[A-Z]|Test[A-Z_])\w|::"
_LIKE_TEST_FILE = r"(^|[/\\_.-])(tests?|specs?)[/\\_.-].*\.\w+$|[_.](test|spec)\.\w+$|Tests?\.\w+$"


def test_names(prompt: str) -> list[str]:
    """Return the words and titles in a prompt that may name a test which the agent is to mend."""
    prompt = prompt[:_MOST_CHARACTERS]
    speaks_of_mending = re.search(_MENDING, prompt, re.I) is not None
    names = []
    for clause in re.split(_CLAUSE_END, prompt):
        for position, name in _candidates(clause):
            # A file, a title or a plain identifier is also mentioned for other reasons than that it fails.
            is_surely_test = re.search(_LIKE_TEST, name) and not _is_file(name)
            if (speaks_of_mending or is_surely_test) and not _sets_aside(clause[max(0, position - 100) : position]):
                names.append(name)
    return list(dict.fromkeys(names))[:_MOST_NAMES]


def _candidates(clause: str) -> list[tuple[int, str]]:
    """Return each possible name with its position."""
    found = []
    for match in re.finditer(_WORD, clause):
        word = match[0].rstrip(".:-/")
        is_identifier = re.fullmatch(r"[a-z]+(_[a-z]+)+", word) is not None
        if is_identifier or _is_file(word) or re.search(_LIKE_TEST, word):
            found.append((match.start(), word))
    for match in re.finditer(_QUOTED, clause):
        title = match[match.lastindex or 0].strip()
        # A long run without a space, or one with digits, is more likely a key than a title.
        if all(len(word) <= 30 for word in title.split()) and (" " in title or title.isalpha()):
            found.append((match.start(), title))
    return found


def _is_file(word: str) -> bool:
    return "::" not in word and re.search(_LIKE_TEST_FILE, word) is not None and len(word.rpartition(".")[2]) <= 4


def _sets_aside(before_name: str) -> bool:
    """Return whether the words before a name say that the test is not to be mended."""
    without_prohibitions = re.sub(_FORBIDDING, "", before_name, flags=re.I)
    verbs = list(re.finditer(_SETTING_ASIDE, without_prohibitions, re.I))
    if not verbs:
        return False
    # The verb that is nearest to the name counts, as in "remove the cache and fix test_a".
    return re.search(_ASKING_TO_MEND, without_prohibitions[verbs[-1].end() :], re.I) is None
