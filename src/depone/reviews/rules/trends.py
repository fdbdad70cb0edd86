"""Sums the ledger's entries, one at a time, into the dashboard's measures."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

from depone.deep.rules import depth
from depone.history.models.review import Measure

KINDS = ("check", "pr", "verify", "review", "skeletons", "guard", "grant", "probe", "quota")
_ENOUGH = 20
_TITLES = {
    "verdicts": "Verdicts, by week",
    "verdictsByRisk": "Verdicts, by risk",
    "verdictsByProfile": "Verdicts, by profile",
    "silenced": "Silenced tests caught, by week",
    "mutationScore": "Mutation score, by week",
    "convergence": "Spec convergence, by week",
    "secondsToVerdict": "Seconds to a verdict, by profile",
    "guard": "The guard's decisions, by rule",
    "breakGlass": "Exceptions granted, by week",
    "stock": "Triage and waivers, now",
    "agents": "Agent matrices",
    "quota": "Pool quota",
}


class Trends:
    """A tree or a head counts once for each verdict that it got."""

    def __init__(self, anonymous: bool) -> None:
        self._anonymous = anonymous
        self._counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        self._values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self._latest: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
        self._seen: set[int] = set()

    def add(self, kind: str, subject: str, at: str, body: Any) -> None:
        day = date.fromisoformat(at[:10])
        week = str(day - timedelta(day.weekday()))
        for item in body.get("evidence", ()) if kind in ("check", "verify") else ():
            if (
                item["id"].endswith(":mutants")
                and item.get("counts")
                and (score := depth.score(item["counts"])) is not None
            ):
                self._values["mutationScore"][week].append(score)
        if kind in ("check", "pr") and self._is_new(subject, body["verdict"]):
            self._counts["verdicts"][week][body["verdict"]] += 1
            self._counts["verdictsByRisk"][body["classification"]["risk"]][body["verdict"]] += 1
            for finding in body["findings"]:
                if finding["rule"] in ("tests.silenced", "tests.weakened"):
                    self._counts["silenced"][week]["tests"] += len(finding["tests"]) or 1
        elif kind == "review" and body["seconds"] is not None:
            self._counts["verdictsByProfile"][body["profile"]][body["verdict"]] += 1
            self._values["secondsToVerdict"][body["profile"]].append(body["seconds"])
        elif kind == "skeletons" and body["convergence"] is not None:
            self._values["convergence"][week].append(100 * body["convergence"])
        elif kind == "guard":
            self._counts["guard"][body["rule"]][body["outcome"]] += 1
        elif kind == "grant" and self._is_new(subject, "grant"):
            self._counts["breakGlass"][week][body["kind"]] += 1
        elif kind == "probe":
            self._latest["agents"][subject] = dict(Counter(body["statuses"].values()))
        elif kind == "quota":
            self._latest["quota"][subject] = {"percent_left": body["percentLeft"]}

    def stock(self, name: str, states: Iterable[str]) -> None:
        for state in states:
            self._counts["stock"][name][state] += 1

    def measures(self) -> dict[str, Measure]:
        found = {}
        for key, title in _TITLES.items():
            counts, values, latest = self._counts[key], self._values[key], self._latest[key]
            rows: dict[str, dict[str, Any]] = {label: dict(cells) for label, cells in sorted(counts.items())}
            rows |= {label: {"median": round(statistics.median(each), 1)} for label, each in sorted(values.items())}
            rows |= {str(n) if self._anonymous else label: cells for n, (label, cells) in enumerate(latest.items(), 1)}
            samples = sum(cells.total() for cells in counts.values()) + sum(map(len, values.values())) + len(latest)
            found[key] = Measure(title=title, samples=samples, enough=samples >= _ENOUGH, rows=rows)
        return found

    def _is_new(self, *identity: str) -> bool:
        new = hash(identity) not in self._seen
        self._seen.add(hash(identity))
        return new
