"""Prometheus metrics. Workers count requests in shared files; the rest comes from the store."""

from collections.abc import Iterator
from typing import Any

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from regretless.live.report import ExperimentReport

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
COUNTS = {
    "decisions": "Decisions made.",
    "rewards": "Decisions that were sent a reward in time.",
    "late_rewards": "Rewards that missed their window.",
}


class Metrics:
    def __init__(self) -> None:
        self._seconds = Histogram(
            "regretless_request_seconds",
            "Time taken to answer a request.",
            ["route", "status"],
            buckets=BUCKETS,
            registry=None,
        )
        self._series: dict[tuple[str, int], Any] = {}  # looking one up by its labels is slow

    def observe(self, route: str, status: int, seconds: float) -> None:
        if (series := self._series.get((route, status))) is None:
            series = self._series[route, status] = self._seconds.labels(route, status)
        series.observe(seconds)

    def text(self, reports: list[ExperimentReport]) -> bytes:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        registry.register(ReportCollector(reports))
        return generate_latest(registry)


class ReportCollector:
    def __init__(self, reports: list[ExperimentReport]) -> None:
        self._reports = reports

    def collect(self) -> Iterator[Metric]:
        labels = ["experiment", "arm"]
        counts = {
            field: CounterMetricFamily(f"regretless_{field}", text, labels=labels)
            for field, text in COUNTS.items()
        }
        mean = GaugeMetricFamily("regretless_mean_reward", "Reward per decision.", labels=labels)
        won = GaugeMetricFamily("regretless_winner", "1 for the winner, else 0.", labels=labels)
        waiting = GaugeMetricFamily(
            "regretless_open_decisions", "Decisions within their window.", labels=labels[:1]
        )
        for report in self._reports:
            waiting.add_metric([report.name], report.open_decisions)
            for arm in report.arms:
                values = [report.name, str(arm["arm"])]
                for field, family in counts.items():
                    family.add_metric(values, arm[field])
                won.add_metric(values, arm["arm"] == report.winner)
                if arm["decisions"]:
                    mean.add_metric(values, arm["mean_reward"])
        yield from (*counts.values(), mean, won, waiting)
