"""Builds changes, policies and snapshots as the rules see them, without a repository."""

from dataclasses import replace

from depone.check.models.snapshot import Snapshot
from depone.core.change import Change, Document
from depone.core.evidence import Subject
from depone.core.rule import EvidenceFactory
from depone.languages.roles import role_of
from depone.policy import floor
from depone.policy.load import load
from depone.policy.models import Floor
from depone.scans.models import FileVersions
from depone.testrun.collect.change import describe

AT = "2026-03-01T12:00:00Z"
POLICY = ".agentic-sdlc.yml"
SUBJECT = Subject(type="change", repo="acme/shop", ref="work", tree="a" * 40, base_ref="main")
FACTORY = EvidenceFactory(SUBJECT, AT, "d" * 64)


def changed(path, before="old = 1\n", after="new = 2\n", old_path=None, **fields):
    """A changed file. The side on which it does not exist is None."""
    status = "modified"
    if old_path:
        status = "renamed"
    elif before is None:
        status = "added"
    elif after is None:
        status = "deleted"
    file = describe(path, old_path, status, "text", _blob(before), _blob(after), role_of)
    return file.model_copy(update=fields)


def _blob(text):
    if text is None:
        return None
    data = text.encode()
    return data, len(data)


def versions(path, before, after, old_path=None):
    return FileVersions(changed(path, before, after, old_path), before, after)


def policy_file(text, path=POLICY):
    return Document(path=path, text=f"schemaVersion: 1\n{text}\n")


def in_force(text=None, organisation=None, waivers=None):
    """The policy in force, from the text of the repository's and of the organisation's."""
    effective = load(None if text is None else policy_file(text))
    if organisation is not None:
        effective = floor.under(effective, [Floor(source="org.yml", document=policy_file(organisation, "org.yml"))])
    return replace(effective, waivers=waivers)


def snapshot(*files, messages=(), branch=None, **fields):
    return Snapshot(subject=SUBJECT, change=Change(files=files, messages=messages, branch=branch), **fields)


def by_id(evidence):
    return {item.id: item for item in evidence}
