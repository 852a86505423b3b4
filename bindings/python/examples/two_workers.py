"""Start a Dask scheduler and two workers on loopback, and run a query on them: python two_workers.py SQL."""

import logging
import sys

import pyarrow as pa
import striate
from distributed import Client, LocalCluster


def loopback_cluster(workers: int = 2, log_level: int = logging.WARNING) -> LocalCluster:
    """Left to itself, Dask may serve its dashboards on every interface. Port 0 is any that is free."""
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        silence_logs=log_level,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )


if __name__ == "__main__":
    [sql] = sys.argv[1:]
    # As a cluster closes, Dask may log a lost heartbeat as an error. A query's own errors are raised here.
    with loopback_cluster(log_level=logging.CRITICAL) as cluster, Client(cluster) as client:
        for row in pa.table(striate.query(sql, client=client)).to_pylist():
            print(row)
