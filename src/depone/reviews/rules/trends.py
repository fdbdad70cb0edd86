"""Sums the ledger's entries, one at a time, into the dashboard's measures."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

from depone.deep.rules import depth
from depone.history.models.review import Measure
from depone.report.translation import later
from depone.reviews.rules.blocks import Blocks

# The kinds of ledger entry that count towards a measure.
KINDS = ("check", "pr", "verify", "review", "skeletons", "guard", "grant", "probe", "quota")
_SAMPLES_FOR_A_TREND = 20
_TITLES = {
    "verdicts": later("Verdicts, by week"),
    "verdictsByRisk": later("Verdicts, by risk"),
    "verdictsByProfile": later("Verdicts, by profile"),
    "silenced": later("Silenced tests caught, by week"),
    "mutationScore": later("Mutation score, by week"),
    "convergence": later("Spec convergence, by week"),
    "secondsToVerdict": later("Seconds to a verdict, by profile"),
    "guard": later("The guard's decisions, by rule"),
    "breakGlass": later("Exceptions granted, by week"),
    "stock": later("Triage and waivers, now"),
    "agents": later("Agent matrices"),
    "quota": later("Pool quota"),
}


class Trends:
    """The sums so far. Each measure is a table, whose rows have a label such as a week or a profile."""

    def __init__(self, anonymous: bool) -> None:
        self._anonymous = anonymous
        # These are by measure and then by label. A row holds counts, values for a median, or the latest entry's cells.
        self._counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        self._values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self._latest: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
        # Only hashes are kept, so that a long ledger takes little memory.
        self._seen: set[int] = set()
        # The week, the risk and the verdict under which each tree that is not blocked is counted.
        self._counted: dict[int, tuple[str, str, str]] = {}
        # The same for the table by profile, which counts the revisions of review records.
        self._counted_by_profile: dict[int, tuple[str, str]] = {}
        self._blocked_records: set[str] = set()
        self.blocks = Blocks()

    def add(self, kind: str, subject: str, at: str, body: Any) -> None:
        """Count one entry of the ledger, whose `body` is parsed JSON."""
        week = _monday_of(at)
        if kind in ("check", "verify"):
            self._add_mutation_scores(week, body)
        if kind in ("check", "pr"):
            self._add_assessment(week, subject, body)
        elif kind == "review":
            self._add_revision(subject, body)
        elif kind == "skeletons" and body["convergence"] is not None:
            self._values["convergence"][week].append(100 * body["convergence"])
        elif kind == "guard":
            self._counts["guard"][body["rule"]][body["outcome"]] += 1
        elif kind == "grant":
            self._add_grant(week, subject, body)
        elif kind == "probe":
            self._latest["agents"][subject] = dict(Counter(body["statuses"].values()))
        elif kind == "quota":
            self._latest["quota"][subject] = {"percent_left": body["percentLeft"]}

    def add_current(self, label: str, states: Iterable[str]) -> None:
        """Count things that have a state today rather than a history, such as alerts."""
        for state in states:
            self._counts["stock"][label][state] += 1

    def measures(self) -> dict[str, Measure]:
        return {key: self._measure(key, title) for key, title in _TITLES.items()}

    def _add_mutation_scores(self, week: str, assessment: Any) -> None:
        for item in assessment.get("evidence", ()):
            if not item["id"].endswith(":mutants") or not item.get("counts"):
                continue
            score = depth.score(item["counts"])
            if score is not None:
                self._values["mutationScore"][week].append(score)

    def _add_assessment(self, week: str, subject: str, assessment: Any) -> None:
        """Count a verdict, and the silenced tests behind it. An empty change is not counted."""
        was_blocked_already = self.blocks.add(assessment)
        if not assessment["changedFiles"]:
            return
        self._add_silenced(week, assessment)
        verdict = assessment["verdict"]
        risk = assessment["classification"]["risk"]
        if verdict == "blocked":
            # A change counts as blocked once, however often it is edited and checked before it is mended.
            if not was_blocked_already:
                self._count_verdict(week, risk, verdict, 1)
            return
        # A tree that is checked again counts with its last verdict.
        earlier = self._counted.get(hash(subject))
        if earlier:
            self._count_verdict(*earlier, -1)
        self._counted[hash(subject)] = (week, risk, verdict)
        self._count_verdict(week, risk, verdict, 1)

    def _count_verdict(self, week: str, risk: str, verdict: str, step: int) -> None:
        self._counts["verdicts"][week][verdict] += step
        self._counts["verdictsByRisk"][risk][verdict] += step

    def _add_silenced(self, week: str, assessment: Any) -> None:
        """Count each silenced test once for each change, which is a pull request, or a branch on one base."""
        subject = assessment["subject"]
        change = subject.get("number") or (subject.get("ref"), subject.get("baseSha"))
        for finding in assessment["findings"]:
            if finding["rule"] not in ("tests.silenced", "tests.weakened", "tests.failure_hidden"):
                continue
            # A finding that names no test is about one at least.
            for test in finding["tests"] or [finding["path"]]:
                if self._is_first_sight(change, test, "silenced"):
                    self._counts["silenced"][week]["tests"] += 1

    def _add_revision(self, record: str, revision: Any) -> None:
        verdict = revision["verdict"]
        was_blocked_already = verdict == "blocked" and record in self._blocked_records
        if verdict == "blocked":
            self._blocked_records.add(record)
        else:
            self._blocked_records.discard(record)
        if revision["seconds"] is None:
            return  # It has no timed verdict of its own, as when it is empty or only adds a model's opinions.

        profile = revision["profile"]
        self._values["secondsToVerdict"][profile].append(revision["seconds"])
        counts = self._counts["verdictsByProfile"]
        if verdict == "blocked":
            if not was_blocked_already:
                counts[profile][verdict] += 1
            return
        version = hash(revision["subject"].get("tree") or revision["subject"].get("sha"))
        if version in self._counted_by_profile:
            earlier_profile, earlier_verdict = self._counted_by_profile[version]
            counts[earlier_profile][earlier_verdict] -= 1
        self._counted_by_profile[version] = (profile, verdict)
        counts[profile][verdict] += 1

    def _is_first_sight(self, *identity: object) -> bool:
        is_first = hash(identity) not in self._seen
        self._seen.add(hash(identity))
        return is_first

    def _add_grant(self, week: str, subject: str, grant: Any) -> None:
        """Count a grant once, however many entries it has."""
        if self._is_first_sight(subject, "grant"):
            self._counts["breakGlass"][week][grant["kind"]] += 1

    def _measure(self, key: str, title: str) -> Measure:
        """Return the finished table of one measure."""
        rows: dict[str, dict[str, Any]] = {}
        samples = 0
        for label, counts in sorted(self._counts[key].items()):
            if counts.total():
                rows[label] = {name: number for name, number in counts.items() if number}
            samples += counts.total()
        for label, values in sorted(self._values[key].items()):
            rows[label] = {"median": round(statistics.median(values), 1)}
            samples += len(values)
        for number, (name, cells) in enumerate(self._latest[key].items(), 1):
            # These rows are named after the user's agents and pools.
            label = str(number) if self._anonymous else name
            rows[label] = cells
            samples += 1
        return Measure(title=title, samples=samples, enough=samples >= _SAMPLES_FOR_A_TREND, rows=rows)


def _monday_of(at: str) -> str:
    """Return the first day of the week in which a time lies."""
    day = date.fromisoformat(at[:10])
    return str(day - timedelta(days=day.weekday()))
