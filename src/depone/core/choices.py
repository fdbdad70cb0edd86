"""The choices that flags and values share. The command line reads them without loading any model."""

from typing import Literal

Format = Literal["text", "json", "markdown", "sarif", "github", "gitlab", "html"]
# Where on a pull request a verdict can be posted.
Channel = Literal["comment", "status"]
Risk = Literal["low", "medium", "high", "critical"]
WorkType = Literal["docs", "feature", "bugfix", "refactor", "security", "release", "infra"]
# How demanding a review is.
Standard = Literal["basic", "strict", "security-focused"]
# The step of delivery that signed evidence is about.
Stage = Literal["source", "build", "deployment"]
# The kinds of obstacle that an agent can report about its task.
Reported = Literal["env_blocker", "cross_slice_issue", "requirement_change", "tooling_failure", "unknown_risk"]
# How much process a task goes through.
Mode = Literal["light", "standard", "controlled"]
