"""Prometheus metrics. The `apostil_` figures come from Redis, so every server gives the same."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import get_args

from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from apostil.storage.jobs import presence
from apostil.storage.jobs.records import Status
from apostil.storage.redis.connection import OUTAGES
from apostil.storage.store import Store

MEDIA_TYPE = CONTENT_TYPE_LATEST
_TIMEOUT_SECONDS = 5  # Prometheus waits for ten
# The field of a usage row, how many of it make a unit, and the metric's name and meaning.
_USAGE = (
    ("calls", 1, "calls", "Accepted jobs and questions"),
    ("failures", 1, "failures", "Failed jobs and questions"),
    ("milliseconds", 1000, "work_seconds", "Time spent on them"),
    ("pages", 1, "pages", "Pages read"),
    ("input_tokens", 1, "input_tokens", "Tokens sent to the model"),
    ("output_tokens", 1, "output_tokens", "Tokens received from the model"),
    ("cost_millionths", 1e6, "model_cost", "What the tokens cost"),
)


@dataclass
class _Collector:
    """Metrics that are already gathered, in the form that `generate_latest` takes."""

    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


async def collect(store: Store) -> bytes:
    """Returns all metrics in Prometheus's text format. While Redis is down, the stored ones are left out."""
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            orgs = await store.organisations.names()
            stored = [*await _work(store, orgs), *await _usage(store, orgs)]
    except OUTAGES:
        stored = []
    figures = _Collector(
        [GaugeMetricFamily("apostil_redis_up", "Whether Redis answers.", bool(stored)), *stored]
    )
    return await asyncio.to_thread(lambda: generate_latest(figures) + generate_latest(REGISTRY))


async def _work(store: Store, orgs: list[str]) -> list[Metric]:
    jobs = GaugeMetricFamily("apostil_jobs", "Jobs within their retention.", labels=["org", "status"])
    left = GaugeMetricFamily("apostil_credits", "Credits left, where they are limited.", labels=["org"])
    for name in orgs:
        for status in get_args(Status):
            jobs.add_metric([name, status], await store.history.count(name, status))
        if (org := await store.organisations.get(name)) and org.credits is not None:
            left.add_metric([name], org.credits)
    workers = await presence.live_workers(store.redis)
    return [
        GaugeMetricFamily(
            "apostil_queue_length", "Jobs that are queued or running.", await store.queue.length()
        ),
        GaugeMetricFamily("apostil_workers", "Processes that take jobs.", len(workers)),
        GaugeMetricFamily("apostil_parsers", "Their parser processes.", sum(one.parsers for one in workers)),
        jobs,
        left,
    ]


async def _usage(store: Store, orgs: list[str]) -> list[Metric]:
    """Returns today's usage as counters. They start again at midnight UTC, which `rate` allows for."""
    rows = [(org, row) for org in orgs for row in await store.usage.rows(org, [datetime.now(UTC).date()])]
    metrics: list[Metric] = []
    for field, unit, name, meaning in _USAGE:
        totals: Counter[tuple[str, str]] = Counter()
        for org, row in rows:
            totals[org, row.pipeline] += getattr(row, field)
        metric = CounterMetricFamily(f"apostil_{name}", f"{meaning} today (UTC).", labels=["org", "pipeline"])
        for labels, total in totals.items():
            metric.add_metric(labels, total / unit)
        metrics.append(metric)
    return metrics
