"""What of an answer counts when two implementations of a spec are compared."""

from depone.behaviour.rules import answers
from depone.behaviour.rules.answers import Answer, Attempt
from depone.behaviour.rules.values import key_of, kind_of
from depone.languages.routines import Dialect, Encoded

_LONGEST_ANSWER = 300


def essentials(answer: Answer) -> Answer:
    """Return an answer without what a spec leaves open: messages, output, and the order of a dictionary's keys."""
    if not answers.has_outcome(answer):
        return answer
    kept: Answer = {**answer, "message": "", "printed": "", "complained": "", "same": [], "aside": None}
    if "raised" in answer:
        kept["raised"] = answer["raised"].rpartition(":")[2]
    else:
        kept["returned"] = _plain(answer["returned"])
    # What one call has left is compared with what the other was given, if that one changed nothing.
    for field in ("left", "given"):
        if field in answer:
            kept[field] = [_plain(item) for item in answer[field]]
    return kept


def _plain(value: Encoded) -> Encoded:
    """Return a value in which iterators are lists, and the keys of dictionaries are in order."""
    if not isinstance(value, dict) or "items" not in value:
        return value
    items = [_plain(item) for item in value["items"]]
    if kind_of(value) == "record":
        by_name = dict(zip(value["names"], items, strict=True))
        return {**value, "names": sorted(by_name), "items": [by_name[name] for name in sorted(by_name)]}
    if kind_of(value) == "map":
        items.sort(key=key_of)
    if kind_of(value) == "yielded":
        return {"kind": "list", "items": items}
    return {**value, "items": items}


def differs(attempt: Attempt) -> bool:
    """Return whether the code, which is the attempt's new side, answers otherwise than the reference."""
    return attempt.kind is not None or (attempt.is_quick_before and "cut" in attempt.new)


def agree(one: Answer, other: Answer) -> bool:
    attempt = Attempt(None, essentials(one), essentials(other))
    return attempt.is_answered and attempt.kind is None


def in_words(answer: Answer, dialect: Dialect) -> str:
    """Return an answer as "returns VALUE", "raises NAME: MESSAGE", or the reason why there is none."""
    if "returned" in answer:
        words = f"returns {dialect.spell(_plain(answer['returned']))}"
    elif "refused" in answer:
        words = f"was stopped, since it {answer['refused']}"
    elif "unfit" in answer:
        words = f"was not called: {answer['unfit']}"
    else:
        words = answers.in_words(answer, "value", dialect)
    return words[:_LONGEST_ANSWER].encode("utf-8", "backslashreplace").decode()


def can_be_compared(words: str) -> bool:
    """Return whether some words of `in_words` are the code's own answer, and not a value that was cut short."""
    if words.startswith(("was stopped", "was not called")):
        return False
    return not words.startswith("returns") or len(words) < _LONGEST_ANSWER
