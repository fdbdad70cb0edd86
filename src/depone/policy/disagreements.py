"""Finds where the project's rules contradict each other, or the policy. It goes by wording, so it misses some."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from depone.core.untrusted import excerpt, plain, set_apart
from depone.policy.models import ProjectRule

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|[。！？；\n]")
_NEGATION = re.compile(r"\b(not|never|no|avoid|forbidden)\b|n['’]t\b|禁止|不要|不得|不能|不可以|不允许|请勿|不", re.I)
# What may differ between a sentence and its opposite.
_FILLER = re.compile(
    r"\b(always|ever|do|does|must|should|shall|may|can|please|you|we|the|a|an|any|here|is|are|allowed|freely)\b"
    r"|必须|总是|始终|应该|可以|允许|请|要",
    re.I,
)
# A project chooses one of each of these.
_RIVALS = (
    ("tabs", "spaces"),
    ("single quotes", "double quotes"),
    ("npm", "pnpm", "yarn", "bun"),
    ("pip", "uv", "poetry"),
    ("pytest", "unittest"),
    ("jest", "vitest", "mocha"),
    ("camelcase", "snake_case"),
)
_CHOOSES = re.compile(r"\b(use|prefer|indent|write)\b|用", re.I)
_EDITING = re.compile(r"\b(edit|modify|change|touch)\b|修改|编辑|改动", re.I)
_LEAVE = re.compile(r"\b(may|can|free(ly)?|allowed)\b|可以|允许", re.I)
_THESE_FILES = re.compile(
    r"\b(th(is|ese) (files?|folder|directory|code)|any(thing| files?)|files (here|in|under))\b|这些文件|[此本该]目录",
    re.I,
)
_MOST_SENTENCES = 300
_MOST_CONFLICTS = 20


@dataclass(frozen=True)
class _Sentence:
    text: str
    is_negated: bool
    gist: str

    @property
    def quoted(self) -> str:
        return f'"{set_apart(plain(excerpt(self.text, 200)))}"'


def among(rules: Sequence[ProjectRule]) -> list[str]:
    """Return a sentence for each contradiction between rules that cover one path. The nearest rule comes first."""
    prose = [(rule, list(_sentences(rule.text))) for rule in rules if rule.kind == "instructions"]
    conflicts = []
    for (nearer, its_sentences), (farther, other_sentences) in combinations(prose, 2):
        if set(nearer.paths).isdisjoint(farther.paths) and "**" not in farther.applies_to:
            continue
        for one, other in _opposites(its_sentences, other_sentences):
            conflicts.append(f"{nearer.source} says {one.quoted}, and {farther.source} says {other.quoted}.")
    return list(dict.fromkeys(conflicts))[:_MOST_CONFLICTS]


def with_policy(rules: Sequence[ProjectRule], path: str, *, is_writable: bool, decided_by: str) -> list[str]:
    """Return a sentence for each rule that forbids an edit of a path which is allowed, or the other way round."""
    decision = "allowed" if is_writable else "refused"
    conflicts = []
    for rule in rules:
        for sentence in _sentences(rule.text):
            if not _EDITING.search(sentence.text) or not _is_about(sentence.text, path):
                continue
            gives_leave = not sentence.is_negated and _LEAVE.search(sentence.text) is not None
            if (is_writable and sentence.is_negated) or (not is_writable and gives_leave):
                outcome = f"a write is {decision} ({decided_by}). Prose does not decide."
                conflicts.append(f"{rule.source} says {sentence.quoted}, and yet {outcome}")
    return conflicts[:_MOST_CONFLICTS]


def _is_about(sentence: str, path: str) -> bool:
    """Return whether a sentence names a path or a folder of it, or names none and speaks of the files around."""
    words = [word.strip("./*") for word in re.findall(r"[\w*-]*[./][\w./*-]*\w[/*]*|[\w-]+/", sentence, re.A)]
    if words:
        return any(f"/{word}/" in f"/{path}/" for word in words)
    return _THESE_FILES.search(sentence) is not None


def _sentences(text: str) -> Iterator[_Sentence]:
    for part in _SENTENCE_END.split(text)[:_MOST_SENTENCES]:
        sentence = part.strip(" \t-*#>")[:500].rstrip(".")
        spelt_out = re.sub(r"\bdon['’]t\b", "not", sentence.lower())
        words = re.findall(r"\w+", _FILLER.sub(" ", _NEGATION.sub(" ", spelt_out)))
        if words:
            gist = "".join(word.removesuffix("s") for word in words)
            yield _Sentence(sentence, _NEGATION.search(sentence) is not None, gist)


def _opposites(first: list[_Sentence], second: list[_Sentence]) -> Iterator[tuple[_Sentence, _Sentence]]:
    """Yield the pairs in which one sentence denies the other, or chooses a rival of what the other chooses."""
    by_meaning = {(sentence.gist, sentence.is_negated): sentence for sentence in second}
    for sentence in first:
        denial = by_meaning.get((sentence.gist, not sentence.is_negated))
        if denial:
            yield sentence, denial
    for rivals in _RIVALS:
        first_choices = _choices(first, rivals)
        second_choices = _choices(second, rivals)
        if first_choices and second_choices and first_choices.keys().isdisjoint(second_choices):
            yield next(iter(first_choices.values())), next(iter(second_choices.values()))


def _choices(sentences: list[_Sentence], rivals: tuple[str, ...]) -> dict[str, _Sentence]:
    """Return the rivals that some sentences choose. In "Use uv, not pip", what follows the negation is not chosen."""
    chosen = {}
    for sentence in sentences:
        affirmed = _NEGATION.split(sentence.text)[0].lower()
        if not _CHOOSES.search(affirmed):
            continue
        for rival in rivals:
            if re.search(rf"\b{rival}\b", affirmed, re.A):
                chosen[rival] = sentence
    return chosen
