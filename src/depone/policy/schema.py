"""The fields of `.agentic-sdlc.yml`.

Users keep this file, so these models are a stored format: a new field has to be optional. The docstrings and
descriptions of the models are published in the policy's JSON Schema.
"""

import re
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from depone.core import limits
from depone.core.base import Value
from depone.core.choices import Risk, WorkType
from depone.guard.paths import normalise
from depone.guard.standing import TASKS_ROOT
from depone.guard.workspace import POLICY_FILE
from depone.policy.models import Arrival, CardRule, Checkpoint, Instrument, Profile

POLICY_PATH = POLICY_FILE
CATALOGUE_PATH = ".depone/verify.yml"
MISSPELT_PATHS = (".agentic-sdlc.yaml", "agentic-sdlc.yml", ".agentic-sdlc.yml.txt")
DEFAULT_BLOCKING_LABELS = ("do-not-merge", "blocked", "release-blocker", "security-blocker")


def _trim(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip()
    return value


def _without_final_slash(text: str) -> str:
    return text.rstrip("/")


def _plain(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise ValueError("must not contain control characters")
    return text


def shaped(pattern: str, expectation: str) -> AfterValidator:
    """Return a validator that refuses text which does not match `pattern`, and says that it must be `expectation`."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"must be {expectation}")
        return text

    return AfterValidator(check)


def day(text: str) -> str:
    """Return the text if it is a day, as YYYY-MM-DD. Raises ValueError if not."""
    with suppress(ValueError):
        # Python also reads other ISO forms, such as 20250131.
        if date.fromisoformat(text).isoformat() == text:
            return text
    raise ValueError("must be a day, as YYYY-MM-DD")


def _distinct(items: list[Any]) -> list[Any]:
    """Refuse a list that has a text, or a section's `identity`, twice. Letter case is ignored."""
    seen = set()
    for item in items:
        name = item if isinstance(item, str) else item.identity
        if name.lower() in seen:
            raise ValueError(f"lists '{name}' twice")
        seen.add(name.lower())
    return items


def _not_boolean(value: Any) -> Any:
    # True equals 1, so it would pass as the schema's version.
    if isinstance(value, bool):
        raise ValueError("must be the number 1")
    return value


def _off_if_false(value: Any) -> Any:
    # Some YAML writers take `off` for a Boolean, and write it back as one.
    if value is False:
        return "off"
    return value


Trimmed = BeforeValidator(_trim)
Distinct = AfterValidator(_distinct)
_Plain = AfterValidator(_plain)

Label = Annotated[str, Field(min_length=1, max_length=100), Trimmed, _Plain]
CheckName = Annotated[str, Field(min_length=1, max_length=200), Trimmed, _Plain]
Pattern = Annotated[str, Field(min_length=1, max_length=300), Trimmed, _Plain, AfterValidator(normalise)]
Command = Annotated[str, Field(min_length=1, max_length=2000), Trimmed]
RuleId = Annotated[
    str,
    Field(min_length=3, max_length=100),
    Trimmed,
    shaped(r"[A-Za-z][A-Za-z0-9]*([._-][A-Za-z0-9]+)+", "two or more words joined by '.', '_' or '-': risk.auth"),
]
Reviewer = Annotated[
    str,
    Field(max_length=200),
    Trimmed,
    shaped(r"@[A-Za-z0-9][\w-]*(\[bot\]|/[A-Za-z0-9][\w.-]*)?", "'@user' or '@org/team', in quotes"),
]
Variable = Annotated[str, Trimmed, shaped(r"[A-Za-z_][A-Za-z0-9_]*", "the name of an environment variable")]

Domain = Annotated[Label, AfterValidator(str.lower), shaped(r"[\w*.-]+", "a host or a glob, such as '*.example.com'")]
Role = Literal["source", "build", "deployment", "policy", "ledger"]
Day = Annotated[str, Trimmed, AfterValidator(day)]
Host = Annotated[
    Label,
    AfterValidator(str.lower),
    shaped(r"[\w*.-]+(:[1-9]\d{0,4})?", "a host or a glob, with or without a port, such as 'localhost:8080'"),
]
Folder = Annotated[str, Field(max_length=300), Trimmed, shaped(r"(~|/|[A-Za-z]:)[^*?]+", "an absolute path, or ~/…")]


# A part of a file that users write. No value is converted to another type, and keys count only in camelCase.
class Section(Value):
    model_config = ConfigDict(strict=True, validate_by_name=False)


class RequiredCheck(Section):
    name: CheckName
    source: Annotated[Literal["check_run"], Trimmed]
    app_id: int = Field(gt=0, lt=2**53, description="The GitHub App that must report it. Actions is 15368.")

    @property
    def identity(self) -> str:
        return f"{self.name} from app {self.app_id}"


class RiskRule(Section):
    id: RuleId
    paths: list[Pattern] = Field(min_length=1, max_length=100)
    work_types: list[Annotated[WorkType, Trimmed]] = Field(default=[], max_length=7, description="Empty means any.")
    level: Annotated[Risk, Trimmed]
    domains: list[Label] = Field(min_length=1, max_length=50)

    @property
    def identity(self) -> str:
        return self.id


class ReviewerRule(Section):
    id: RuleId
    risk_rule_ids: Annotated[list[RuleId], Field(max_length=100), Distinct] = Field(default=[])
    paths: Annotated[list[Pattern], Field(max_length=100), Distinct] = Field(default=[])
    reviewers: Annotated[list[Reviewer], Field(min_length=1, max_length=50), Distinct]

    @property
    def identity(self) -> str:
        return self.id

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if not self.risk_rule_ids and not self.paths:
            raise ValueError("needs riskRuleIds or paths")
        return self


class Labels(Section):
    release_blocking: Annotated[list[Label], Field(max_length=100), Distinct] = Field(
        default=list(DEFAULT_BLOCKING_LABELS)
    )


class Review(Section):
    require_issue_link: bool = False
    require_code_owners_for_protected_paths: bool = False
    required_reviewers: Annotated[list[ReviewerRule], Field(max_length=100), Distinct] = Field(default=[])


class Release(Section):
    require_changelog: bool = False
    require_rollback_plan: bool = False


class TestSuite(Section):
    folder: Pattern | None = Field(default=None, description="Where the command runs. The default is the root.")
    command: Command = Field(description="A shell command that runs this suite.")
    junit: Pattern | None = Field(default=None, description="The JUnit XML that it writes, from the repository's root.")
    paths: list[Pattern] = Field(
        default=[], max_length=200, description="Files outside its folder that affect it. Without them, any file may."
    )


class Tests(Section):
    command: Command | None = Field(default=None, description="A shell command that replaces runner detection.")
    junit: Pattern | None = Field(default=None, description="The JUnit XML that the command writes: a path or glob.")
    suites: list[TestSuite] = Field(default=[], max_length=100, description="Several suites, in place of detection.")
    python: Command | None = Field(default=None, description="The tests' interpreter, or its virtual environment.")
    paths: list[Pattern] = Field(default=[], max_length=200, description="More files that count as tests.")
    timeout_seconds: int = Field(default=limits.RUN_SECONDS, gt=0, le=86_400, description="The limit for each run.")
    pass_env: list[Variable] = Field(default=[], max_length=100, description="Token-like variables that tests may see.")
    install: bool | None = Field(
        default=None, description="True: a side whose dependencies are not installed gets its own, as with `--install`."
    )
    allow_intended: bool | None = Field(
        default=None, description="False: `--intended` and `Test-Change:` trailers excuse no hidden failure."
    )
    reuse: bool | None = Field(
        default=None,
        description="False: no test keeps an earlier result. True: one may, even where a check is enforced or signed.",
    )
    compare_behaviour: bool | None = Field(
        default=None, description="False: a check does not call the old and the new code to compare them."
    )

    @model_validator(mode="after")
    def _report_has_command(self) -> Self:
        if self.junit is not None and self.command is None:
            raise ValueError("has junit, and needs the command that writes it")
        return self


class Commands(Section):
    lint: Command | None = None
    type: Command | None = None
    build: Command | None = None
    format: Command | None = None
    test: Command | None = None
    integration: Command | None = None


class Coverage(Section):
    command: Command = Field(description="A shell command that runs the tests and writes a coverage report.")
    report: Pattern = Field(description="That report, as LCOV, Cobertura or a Go profile: a path or glob.")


class Deep(Section):
    min_changed_line_coverage: int | None = Field(default=None, ge=0, le=100, description="A percentage.")
    min_mutation_score: int | None = Field(default=None, ge=0, le=100, description="A percentage.")
    coverage: Coverage | None = None


class Verify(Section):
    require: Annotated[list[Annotated[Instrument, Trimmed]], Distinct] = Field(
        default=[], description="The `verify` commands that must have passed on the tree that is checked."
    )


class Acceptance(Section):
    producers: Annotated[list[RequiredCheck], Field(max_length=100), Distinct] = Field(
        default=[], description="Checks that may report an acceptance criterion as passed."
    )


class PathRule(Section):
    paths: list[Pattern] = Field(min_length=1, max_length=100)
    profile: Annotated[Profile, Trimmed]


class Tool(Section):
    name: Label = Field(description="A third-party tool's name, or a glob.")
    effects: list[Literal["read", "write", "run", "network"]]


class Guard(Section):
    forbid: list[Pattern] = Field(default=[], max_length=200, description="Paths that no agent may change.")
    domains: list[Domain] | None = Field(default=None, max_length=200, description="The hosts that an agent may name.")
    writable: list[Folder] = Field(default=[], max_length=50, description="Folders outside that it may write.")
    tools: list[Tool] = Field(default=[], max_length=200)
    break_glass: bool = Field(default=True, description="Whether `depone allow` may grant exceptions.")


class Rollback(Section):
    command: Command
    dry_run: Command | None = Field(default=None, description="Shows what the command would do.")


class Validator(Section):
    checkpoint: Annotated[Checkpoint, Trimmed] = Field(description="CP5 is acceptance, which every task has.")
    command: Command = Field(description="A shell command that has to pass. It runs in a copy of the work tree.")
    name: Label | None = None


class Transition(Section):
    to: Annotated[Arrival, Trimmed] = Field(description="The stage that the task reaches, or `started`.")
    command: Command = Field(description="A shell command that runs in the work tree afterwards.")


class Tasks(Section):
    root: Annotated[Pattern, AfterValidator(_without_final_slash), shaped(r"(?!\.(git)?(/|$))[^*?]+", "a folder")] = (
        TASKS_ROOT
    )
    allow: list[Pattern] = Field(default=[], max_length=200, description="The scope of a task that names none.")
    rollback: Rollback | None = None
    required: bool = Field(default=False, description="The guard refuses every product edit outside a task.")
    confirm_stages: bool = Field(default=False, description="A person has to approve before each stage.")
    cards: Annotated[CardRule, BeforeValidator(_off_if_false), Trimmed] = Field(
        default="auto", description="Whether accepted tasks leave no knowledge card, or every change of code needs one."
    )
    validators: list[Validator] = Field(default=[], max_length=50)
    transitions: list[Transition] = Field(default=[], max_length=50)


class Sandbox(Section):
    required: bool = Field(default=False, description="Run code only in the sandbox, and refuse where there is none.")
    hosts: list[Host] = Field(default=[], max_length=200, description="What can be reached from inside it.")
    hide: list[Folder] = Field(default=[], max_length=200, description="More files and folders to hide from it.")


class Agent(Section):
    name: Annotated[Label, AfterValidator(str.lower), shaped(r"\w[\w.-]*", "one word")]
    command: list[Command] = Field(min_length=1, max_length=100, description="The program and its arguments.")
    env: dict[Variable, str] = Field(default={}, max_length=100)
    pass_env: list[Variable] = Field(default=[], max_length=100, description="Token-like variables that it may see.")
    home: list[Pattern] = Field(
        default=[], max_length=50, description="Files of your home folder to copy into its own."
    )
    auth: Label | None = Field(default=None, description="The id of the method to authenticate with.")
    mode: Label | None = Field(default=None, description="The session mode to choose.")
    options: dict[Label, str | bool] = Field(default={}, max_length=50, description="Session config options to set.")

    @property
    def identity(self) -> str:
        return self.name


class Generator(Section):
    agent: Label | None = None
    command: Command | None = None
    pool: Label | None = None

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("needs exactly one of agent, command and pool")
        return self


class MatrixRow(Section):
    """Each condition that is given must hold."""

    mode: Annotated[Literal["single", "race", "merge"], Trimmed]
    risk: list[Annotated[Risk, Trimmed]] = []
    paths: list[Pattern] = Field(default=[], max_length=100)
    min_routes: int | None = Field(default=None, ge=1)
    max_routes: int | None = Field(default=None, ge=1)


class Fanout(Section):
    generators: list[Generator] = Field(default=[], max_length=limits.CANDIDATES_UNEXPLAINED)
    matrix: list[MatrixRow] = Field(default=[], max_length=50, description="The first row that holds decides.")
    converged: int = Field(default=60, ge=1, le=100, description="The convergence, in percent, that counts as such.")
    exempt_after: int = Field(default=3, ge=1, le=100, description="Converged measures in a row that make work exempt.")


class Signer(Section):
    name: Label
    key: Annotated[str, Field(max_length=1000), Trimmed] = Field(description="An Ed25519 public key, in PEM.")
    roles: list[Annotated[Role, Trimmed]] = Field(min_length=1)
    valid_from: Day | None = None
    valid_until: Day | None = None
    revoked: bool = False


class Trust(Section):
    signers: list[Signer] = Field(default=[], max_length=100)
    thresholds: dict[Role, Annotated[int, Field(ge=1)]] = Field(default={}, description="By default, 1 for each role.")


class Extends(Section):
    bundle: Command = Field(description="A file, or github:OWNER/NAME/PATH[@REF].")
    name: Label
    min_version: int = 1
    revoked: list[int] = Field(default=[], max_length=200, description="Versions that no longer count.")


class WaiverLimits(Section):
    never: list[Label] = Field(
        default=[], max_length=200, description="Rules, or globs of them, that cannot be waived."
    )
    max_days: int = Field(default=90, ge=1, le=366)
    max_per_rule: int = Field(default=5, ge=0, description="The paths that one rule's waivers may name in all.")


def _without_region(value: object) -> object:
    """Return a language's code alone, so that `zh-CN` and `zh_CN.UTF-8` mean `zh`."""
    if isinstance(value, str):
        return re.split(r"[-_.]", value.strip().lower())[0]
    return value


class Policy(Section):
    """Depone's policy file, `.agentic-sdlc.yml`."""

    schema_version: Annotated[Literal[1], BeforeValidator(_not_boolean)]
    default_work_type: Annotated[WorkType | None, Trimmed] = None
    required_checks: Annotated[list[RequiredCheck], Field(max_length=100), Distinct] = Field(default=[])
    optional_checks: Annotated[list[CheckName], Field(max_length=100), Distinct] = Field(
        default=[], description="Checks that may fail or still run, unless something requires them."
    )
    protected_paths: Annotated[list[Pattern], Field(max_length=200), Distinct] = Field(default=[])
    risk_rules: Annotated[list[RiskRule], Field(max_length=100), Distinct] = Field(default=[])
    labels: Labels = Field(default_factory=Labels)
    review: Review = Field(default_factory=Review)
    release: Release = Field(default_factory=Release)
    tests: Tests = Field(default_factory=Tests)
    commands: Commands = Field(default_factory=Commands)
    acceptance: Acceptance = Field(default_factory=Acceptance)
    deep: Deep = Field(default_factory=Deep)
    verify: Verify = Field(default_factory=Verify)
    profile: Annotated[Profile | None, Trimmed] = None
    path_rules: list[PathRule] = Field(default=[], max_length=100)
    guard: Guard = Field(default_factory=Guard)
    tasks: Tasks = Field(default_factory=Tasks)
    sandbox: Sandbox = Field(default_factory=Sandbox)
    agents: Annotated[list[Agent], Field(max_length=50), Distinct] = Field(default=[])
    fanout: Fanout = Field(default_factory=Fanout)
    extends: Extends | None = None
    trust: Trust = Field(default_factory=Trust)
    waivers: WaiverLimits = Field(default_factory=WaiverLimits)
    language: Annotated[Literal["en", "zh"] | None, BeforeValidator(_without_region)] = Field(
        default=None, description="The language of reports and task templates. By default, the locale's."
    )
