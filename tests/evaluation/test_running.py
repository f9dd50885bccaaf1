"""Backends, progress and interruption."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.ensemble import RandomForestClassifier

from sklcompare import compare_estimators, fscore_permutation_test
from sklcompare.evaluation import running
from sklcompare.stats import resampling
from tests.helpers import BAYES, TREE, X3, Logged, X, calls, compare, noisy_copies, wait_for, y, y3

FOREST = RandomForestClassifier(3)


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_every_backend_gives_the_same_numbers_and_a_full_bar(backend, capsys):
    with joblib.parallel_config(backend=backend):
        parallel = compare(FOREST, BAYES, X3, y3, n_jobs=2, verbose=1)
    assert "20/20" in capsys.readouterr().err
    assert parallel == compare(FOREST, BAYES, X3, y3, n_jobs=1)


def test_progress_counts_fits_and_silence_is_silent(capfd):
    compare()
    assert capfd.readouterr() == ("", "")
    compare_estimators([BAYES, TREE, FOREST], X, y, n_repeats=1, verbose=1)
    assert "15/15" in capfd.readouterr().err


@pytest.mark.parametrize(("n_jobs", "expected"), [(1, "12 tasks"), (2, "remaining")])
def test_without_tqdm_joblib_reports(n_jobs, expected, monkeypatch, capsys):
    monkeypatch.setattr(running, "find_spec", lambda name: None)
    compare(verbose=1, n_jobs=n_jobs)
    assert expected in "".join(capsys.readouterr())


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_and_sets_no_result(n_jobs, tmp_path):
    script = f"""
import signal
from tests.helpers import *
signal.signal(signal.SIGINT, signal.default_int_handler)
comparator = ModelComparator(Logged({str(tmp_path)!r}, seconds=600), TREE, n_jobs={n_jobs})
try:
    comparator.fit(X, y)
except KeyboardInterrupt:
    print(hasattr(comparator, "result_"))
"""
    root = Path(__file__).parents[2]
    child = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=root)
    wait_for(lambda: calls(tmp_path))
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=120)[0].strip() == b"False"


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers,
        Client(workers) as client,
    ):
        yield client


class CountsTrips(list):
    trips = 0

    def __reduce__(self):
        CountsTrips.trips += 1
        return list, (list(self),)


def test_a_cluster_does_the_fits_and_the_batches(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(resampling, "MIN_PARALLEL_WORK", 0)
    predictions = y3, *noisy_copies(y3, 3, [0.3, 0.4])
    with joblib.parallel_config(backend="dask"):
        result = compare(Logged(tmp_path), FOREST, CountsTrips(X3.tolist()), y3)
        test = fscore_permutation_test(*predictions, random_state=0)
    assert set(calls(tmp_path)) == set(cluster.run(os.getpid).values())
    assert CountsTrips.trips == 1
    tasks = cluster.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
    assert any("count_hits" in name for name in tasks)
    assert not any("build_trees" in name for name in tasks)
    assert result == compare(Logged(tmp_path), FOREST, X3, y3)
    assert test == fscore_permutation_test(*predictions, random_state=0)


def test_a_killed_worker_loses_nothing(cluster, tmp_path):
    def kill_one():
        wait_for(lambda: len(calls(tmp_path)) >= 3)
        os.kill(calls(tmp_path)[0], signal.SIGKILL)
        return len(calls(tmp_path, "predict"))

    with ThreadPoolExecutor() as threads, joblib.parallel_config(backend="dask"):
        killed = threads.submit(kill_one)
        result = compare(Logged(tmp_path, seconds=0.3), FOREST)
    assert killed.result() < 10
    np.testing.assert_equal(result.record.scores, compare(BAYES, FOREST).record.scores)
