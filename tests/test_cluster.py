"""Sending calls to a real Dask cluster."""

# ruff: noqa: F811 - fixtures are imported

import operator
from functools import partial

import pytest
from cluster_fixture import dask_cluster  # noqa: F401

from textda import TextdaError, cluster


def test_calls_keep_their_order_outlive_a_worker_and_end_clearly_without_any(dask_cluster, monkeypatch):
    read = []

    def calls(count):
        for number in range(count):
            read.append(number)
            yield number, partial(operator.mul, number)

    with cluster.connect(dask_cluster.address) as client:
        shared = cluster.submit(client, int, "3")
        values = cluster.run_on_cluster(client, calls(30), shared)
        assert next(values) == (0, 0) and len(read) <= 1 + 2 * cluster.CALLS_PER_WORKER
        dask_cluster.stop_worker()
        assert list(values) == [(number, 3 * number) for number in range(1, 30)]
        dask_cluster.stop_worker()
        monkeypatch.setattr(cluster, "WORKER_SECONDS", 0)
        with pytest.raises(TextdaError, match="has no workers"):
            list(cluster.run_on_cluster(client, calls(2), shared, in_order=False))
