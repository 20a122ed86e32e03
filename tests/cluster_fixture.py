"""A real Dask scheduler and two worker processes on loopback. Import `dask_cluster` into a test module to use it."""

import json
import subprocess
import sys
import time

import pytest


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers, self.address = folder, [], [], None

    def start(self):
        import distributed

        card = self.folder / "scheduler.json"
        self._spawn("scheduler", "--port", "0", "--scheduler-file", str(card))
        options = ["--scheduler-file", str(card), "--nthreads", "1", "--no-nanny", "--local-directory", "."]
        self.workers = [self._spawn("worker", *options) for _ in range(2)]
        deadline = time.monotonic() + 120
        while not (card.exists() and card.read_text().endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.05)
        self.address = json.loads(card.read_text())["address"]
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

    def _spawn(self, role, *options):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", role, *loopback, *options]
        with (self.folder / f"{role}-{len(self.processes)}.log").open("w") as log:
            self.processes.append(subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log))
        return self.processes[-1]

    def stop_worker(self):
        """Kill one worker without warning."""
        worker = self.workers.pop()
        worker.kill()
        worker.wait()

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture
def dask_cluster(tmp_path_factory):
    pytest.importorskip("distributed", reason="needs the dask extra")
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()
