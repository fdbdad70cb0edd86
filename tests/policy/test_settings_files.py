import pytest

from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.core.gap import Gap
from depone.policy import strict, summary, waivers
from depone.policy.catalogue import Catalogue
from depone.policy.changeset import ChangeFile
from depone.policy.load import load
from depone.policy.schema import Policy

WAIVER = """{id: W-1, rule: a.b, paths: [a], reason: It is down., control: By hand.,
  requester: ann, requested: 2027-01-01, expires: 2027-01-31}"""


def policy_file(text):
    return Document(path="a.yml", text=f"schemaVersion: 1\n{text}")


def demand(model, text):
    return strict.demand(Document(path="a.yml", text=text), model, "Correct it.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("release: {zzz: 1}", "unknown key 'release.zzz'; the keys here are requireChangelog, requireRollbackPlan"),
        (
            "deep: {coverage: {command: a, report: b, Report: c}}",
            "unknown key 'deep.coverage.Report'; did you mean 'report'?",
        ),
        ("pathRules: [{paths: [a], profile: fast, path: a}]", "unknown key 'pathRules[0].path'; did you mean 'paths'?"),
        ("pathRules: [{paths: [a]}]", "pathRules[0].profile: is required"),
        ("tasks: {cards: of}", "tasks.cards: must be 'auto', 'off' or 'required'; did you mean 'off'?"),
        ("tasks: {cards: true}", "tasks.cards: must be 'auto', 'off' or 'required'"),
        ("tasks: {root: .git/tasks}", "tasks.root: must be a folder"),
        ("tests: {timeoutSeconds: '60'}", "tests.timeoutSeconds: must be a whole number"),
        ("tests: {passEnv: [A-B]}", "tests.passEnv[0]: must be the name of an environment variable"),
        ("guard: {writable: [out]}", "guard.writable[0]: must be an absolute path, or ~/…"),
        ("optionalChecks: [Lint, lint]", "optionalChecks: lists 'lint' twice"),
        ("agents: [{name: a, command: [a]}, {name: A, command: [b]}]", "agents: lists 'a' twice"),
        ("fanout: {generators: [{}]}", "fanout.generators[0]: needs exactly one of agent, command and pool"),
    ],
)
def test_a_mistake_in_the_policy_is_put_in_plain_words(text, message):
    assert list(map(str, load(policy_file(text)).problems)) == [f"a.yml:2: {message}"]


def test_mistakes_come_in_the_order_of_their_lines():
    assert [problem.line for problem in load(policy_file("tests: 1\nprotectedPaths: 1")).problems] == [2, 3]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("language: zh_CN.UTF-8", "language: zh"),
        ("profile: ' review '", "profile: review"),
        ("tasks: {cards: false, root: ./work/}", "tasks: {cards: 'off', root: work}"),
        ("sandbox: {hosts: ['Localhost:8080']}", "sandbox: {hosts: ['localhost:8080']}"),
    ],
)
def test_other_spellings_mean_the_same(written, meant):
    assert demand(Policy, f"schemaVersion: 1\n{written}") == demand(Policy, f"schemaVersion: 1\n{meant}")


@pytest.mark.parametrize(
    ("text", "counts"),
    [("language: zh", False), ("tests: {timeoutSeconds: 900}", False), ("tests: {timeoutSeconds: 60}", True)],
)
def test_the_digest_changes_only_with_what_is_asked(text, counts):
    assert (load(policy_file(text)).digest != load(None).digest) is counts


def test_a_policy_under_a_misspelt_name_or_out_of_reach_is_a_problem():
    (misspelt,) = load(Document(path=".agentic-sdlc.yaml", text="schemaVersion: 1")).problems
    assert str(misspelt) == ".agentic-sdlc.yaml: the policy is read only under the name .agentic-sdlc.yml; rename it"
    (unread,) = load(Gap(kind="forbidden", detail="403")).problems
    assert str(unread) == ".agentic-sdlc.yml: it could not be read: 403"


@pytest.mark.parametrize(
    ("document", "found", "applied", "errors"),
    [
        (None, False, [], ()),
        (policy_file("protectedPaths: [a]\nrelease: {requireChangelog: false}"), True, ["paths.protected"], ()),
        (policy_file("protectedPaths: a"), True, [], ("a.yml:2: protectedPaths: must be a list",)),
    ],
)
def test_a_result_names_the_rules_that_differ_from_the_default_or_why_none_apply(document, found, applied, errors):
    effective = load(document)
    fields = summary.fields(effective)
    assert summary.of(effective).found is found
    assert [rule.id for rule in fields["applied_policy_rules"]] == applied
    assert (fields["policy_errors"], fields["policy_degraded"]) == (errors, bool(errors))


@pytest.mark.parametrize(
    ("model", "text", "cause"),
    [
        (Catalogue, "", "1: it is empty"),
        (Catalogue, "\n[a]", "2: the catalogue: must be a section"),
        (Catalogue, "relations: [{id: a, kind: round-trip, function: 'm:f'}]", "a round-trip needs `inverse`"),
        (Catalogue, "relations: [{id: a, kind: retrying, function: 'm:f', inverse: 'm:g'}]", "no other kind takes"),
        (Catalogue, "proofs: [{id: a}]", "needs either `function`"),
        (Catalogue, "proofs: [{id: a, function: 'm:f', model: a.pml}]", "needs either `function`"),
        (Catalogue, "fuzz: [{id: a, function: '../m.py:f'}]", "must be package.module:name"),
        (Catalogue, "fuzz: [{id: a, function: 'm:f'}, {id: a, function: 'm:g'}]", "lists 'a' twice"),
        (ChangeFile, "changes: [{id: true, pull: a}]", "changes[0].id: must be text"),
        (ChangeFile, "changes: [{id: 1, pull: a}, {id: '1', pull: b}]", "lists '1' twice"),
        (ChangeFile, "changes: [{id: a, pull: a, provides: {api: new}}]", "must be a version"),
        (ChangeFile, "changes: [{id: a, pull: a, requires: {api: 2.1}}]", "must be a constraint"),
    ],
)
def test_a_catalogue_or_a_change_set_is_refused_for_its_first_mistake(model, text, cause):
    with pytest.raises(DeponeError, match=r"^a\.yml:\d: ") as raised:
        demand(model, text)
    assert cause in raised.value.cause


def test_a_file_that_was_not_read_has_no_line_to_blame():
    with pytest.raises(DeponeError, match=r"^a\.yml: it is a link\. Correct it\.$"):
        strict.demand(Document(path="a.yml", unread="it is a link"), Catalogue, "Correct it.")


def test_a_catalogue_holds_each_kind_of_entry():
    text = """schemaVersion: 1
relations:
  - {id: a, kind: round-trip, function: 'm:f', inverse: 'm:g'}
  - {id: b, kind: retrying, function: 'm:f'}
fuzz: [{id: a, function: 'p/m_test.go:FuzzF'}, {id: b, function: 'p/m.py:f'}]
proofs: [{id: a, function: 'm:f'}, {id: b, model: a.pml}]
"""
    catalogue = demand(Catalogue, text)
    assert [relation.inverse for relation in catalogue.relations] == ["m:g", None]
    assert [target.is_go for target in catalogue.fuzz] == [True, False]
    assert [proof.model for proof in catalogue.proofs] == [None, "a.pml"]


def test_numbers_in_a_change_set_stay_as_they_were_typed():
    (change,) = demand(ChangeFile, "changes: [{id: 1, pull: a, needs: [2], provides: {api: 2.10, cli: 3}}]").changes
    assert (change.id, change.needs, change.provides) == ("1", ["2"], {"api": "2.10", "cli": "3"})


@pytest.mark.parametrize(
    ("document", "ids", "error"),
    [
        (None, [], ""),
        (Document(path="w", text=f"waivers: [{WAIVER}]"), ["W-1"], ""),
        (Document(path="w", text=f"\nwaivers: [{WAIVER}, {WAIVER}]"), [], "w:2: waivers: lists 'W-1' twice"),
        (Document(path="w", unread="it is a link"), [], "w:1: it is a link"),
    ],
)
def test_a_file_of_waivers_with_an_error_waives_nothing(document, ids, error):
    found, problem = waivers.read(document)
    assert ([waiver.id for waiver in found], problem) == (ids, error)


@pytest.mark.parametrize("day", ["2027-02-30", "'20270131'", "soon"])
def test_a_day_has_one_spelling(day):
    _, problem = waivers.read(Document(path="w", text=f"waivers: [{WAIVER.replace('2027-01-31', day)}]"))
    assert problem == "w:2: waivers[0].expires: must be a day, as YYYY-MM-DD"
