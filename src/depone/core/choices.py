"""The choices that flags and values share. The command line reads them without loading any model."""

from typing import Literal

Format = Literal["text", "json", "markdown", "sarif", "github", "html"]
Risk = Literal["low", "medium", "high", "critical"]
WorkType = Literal["docs", "feature", "bugfix", "refactor", "security", "release", "infra"]
Standard = Literal["basic", "strict", "security-focused"]
Stage = Literal["source", "build", "deployment"]
Reported = Literal["env_blocker", "cross_slice_issue", "requirement_change", "tooling_failure", "unknown_risk"]
Mode = Literal["light", "standard", "controlled"]
