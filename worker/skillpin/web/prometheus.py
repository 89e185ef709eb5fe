"""Format the installation's metrics for Prometheus."""

from collections.abc import Iterable, Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from skillpin.services.admin.metrics import Figures
from skillpin.services.jobs.sync_counts import BUCKETS_MS

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_RESULTS = ("ok", "unchanged", "failed")


def render(figures: Figures) -> bytes:
    """Return the figures in Prometheus's text format."""
    return generate_latest(_Collector(figures))


class _Collector(Collector):
    def __init__(self, figures: Figures) -> None:
        self._figures = figures

    def collect(self) -> Iterator[Metric]:
        figures = self._figures
        sources = figures.sources
        yield from self._syncs()
        yield GaugeMetricFamily(
            "skillpin_queue_age_seconds", "How long the oldest queued job has waited.", figures.queue_age
        )
        yield GaugeMetricFamily("skillpin_pending_updates", "Updates that wait for review.", figures.pending_updates)
        yield GaugeMetricFamily(
            "skillpin_unapproved_skills", "New skills that wait for review.", figures.unapproved_skills
        )
        yield _gauge("jobs", "Jobs that have not ended.", "state", figures.jobs.items())
        yield _gauge("processes", "Workers and schedulers that are alive.", "role", figures.processes.items())
        ages = ((source.name, source.seconds_since_success) for source in sources)
        yield _gauge("source_last_success_age_seconds", "Time since the last good sync.", "source", ages)
        intervals = ((source.name, source.interval) for source in sources if source.interval)
        yield _gauge("source_interval_seconds", "The interval of a source that is scheduled.", "source", intervals)
        yield _gauge("source_failures", "Failed syncs in a row.", "source", ((s.name, s.failures) for s in sources))
        yield _gauge(
            "credential_expiry_seconds", "Time until a token expires.", "credential", figures.seconds_to_expiry.items()
        )
        yield _gauge(
            "unsent_notices", "Notices that wait or have failed.", "destination", figures.unsent_notices.items()
        )

    def _syncs(self) -> Iterator[Metric]:
        total = CounterMetricFamily("skillpin_syncs", "Syncs that workers have run.", labels=["result"])
        duration = HistogramMetricFamily("skillpin_sync_duration_seconds", "How long they took.", labels=["result"])
        for result in _RESULTS:
            rows = [(top, syncs, ms) for its_result, top, syncs, ms in self._figures.syncs if its_result == result]
            count = sum(syncs for _, syncs, _ in rows)
            buckets = [(str(end / 1000), sum(syncs for top, syncs, _ in rows if top <= end)) for end in BUCKETS_MS]
            total.add_metric([result], count)
            duration.add_metric([result], [*buckets, ("+Inf", count)], sum(ms for _, _, ms in rows) / 1000)
        yield from (total, duration)


def _gauge(name: str, meaning: str, label: str, values: Iterable[tuple[str, float]]) -> Metric:
    gauge = GaugeMetricFamily(f"skillpin_{name}", meaning, labels=[label])
    for key, value in values:
        gauge.add_metric([key], value)
    return gauge
