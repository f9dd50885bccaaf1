"""Backends, progress and interruption."""

import os
import re
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
import tqdm.auto
from distributed import Client, LocalCluster
from distributed.comm import CommClosedError
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

from sklcompare import RacingGridSearchCV, compare_estimators, fscore_permutation_test
from sklcompare._cv.fitting import runner as running
from sklcompare._cv.fitting.cache import open_cache
from sklcompare._cv.fitting.fit import Failure, Task, Workload
from sklcompare._cv.fitting.routing import Routes
from sklcompare._fscore import resampling
from sklcompare._report import progress
from tests.helpers import BAYES, TREE, X3, Logged, X, calls, compare, noisy_copies, wait_for, y, y3

FOREST = RandomForestClassifier(3)


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_every_backend_gives_the_same_numbers_and_a_full_bar(backend, capsys):
    with joblib.parallel_config(backend=backend):
        parallel = compare(FOREST, BAYES, X3, y3, n_jobs=2, verbose=1)
    n_fits = 20 + parallel.record.halves.scores["accuracy"].size
    assert f" {n_fits}/{n_fits} " in capsys.readouterr().err.rpartition("\r")[2]
    assert parallel == compare(FOREST, BAYES, X3, y3, n_jobs=1)


def test_progress_counts_fits_and_silence_is_silent(capfd):
    compare()
    assert capfd.readouterr() == ("", "")
    compare_estimators(
        [BAYES, TREE, FOREST], X, y, n_repeats=1, verbose=1, ttest_method="corrected"
    )
    assert "15/15" in capfd.readouterr().err


@pytest.mark.parametrize(("n_jobs", "expected"), [(1, "Done +12 "), (2, "remaining")])
def test_without_tqdm_joblib_reports(n_jobs, expected, monkeypatch, capsys):
    monkeypatch.setattr(progress, "find_spec", lambda name: None)
    compare(verbose=1, n_jobs=n_jobs)
    assert re.search(expected, "".join(capsys.readouterr()))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_disabled_bar_stays_silent(n_jobs, monkeypatch, capsys):
    # TQDM_DISABLE=1 sets this default when tqdm is imported.
    monkeypatch.setattr(tqdm.auto, "tqdm", partial(tqdm.auto.tqdm, disable=True))
    with joblib.parallel_config(backend="threading"):
        assert compare(verbose=1, n_jobs=n_jobs) == compare()
    assert capsys.readouterr() == ("", "")


def six_folds(X):
    scorers = {"accuracy": get_scorer("accuracy")}
    work = Workload(
        X=X,
        y=y,
        names=("bayes",),
        estimators=(BAYES,),
        scorers=scorers,
        routes=Routes([{}], {"accuracy": {}}, {}),
        classification=True,
    )
    tasks = [
        Task(model=0, split=n, train=train, test=test, seed=0)
        for n, (train, test) in enumerate(KFold(6).split(y))
    ]
    return work, tasks


def run_in_batches(X, between=lambda: None, **options):
    """Run six of ten announced fits, and return their scores."""
    work, tasks = six_folds(X)
    with running.Runner(work, cache=None, n_jobs=None, n_fits=10, **options) as runner:
        fits = runner.run(tasks[:2]) + runner.run([])
        between()
        fits += runner.run(tasks[2:])
    return [fit.scores["accuracy"] for fit in fits]


def test_batches_share_one_bar_that_ends_full(capsys):
    assert run_in_batches(X, verbose=1) == cross_val_score(BAYES, X, y, cv=KFold(6)).tolist()
    printed = capsys.readouterr().err
    assert printed.count("\n") == 1
    assert "0/10" in printed
    assert re.search("100%.* 6/6", printed.rpartition("\r")[2])


def test_the_total_shrinks_and_grows():
    work, tasks = six_folds(X)
    with running.Runner(work, cache=None, n_jobs=None, n_fits=10, verbose=1) as runner:
        runner.run(tasks[:2])
        runner.expect(1)
        assert (runner.bar.n, runner.bar.total) == (2, 3)
        runner.run(tasks[2:])
        assert (runner.bar.n, runner.bar.total) == (6, 6)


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
    root = Path(__file__).parents[3]
    child = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=root)
    wait_for(lambda: calls(tmp_path))
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=120)[0].strip() == b"False"


LOCAL = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "dashboard_address": "127.0.0.1:0",
    "silence_logs": 50,
    "threads_per_worker": 1,
}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, **LOCAL) as workers, Client(workers) as client:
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


def test_a_cluster_returns_the_outputs(cluster):
    with joblib.parallel_config(backend="dask"):
        result = compare(threshold=0.3, cv=3)
    assert result.retest(scoring="roc_auc") == compare(threshold=0.3, cv=3).retest(
        scoring="roc_auc"
    )


def test_a_race_on_a_cluster_sends_the_data_once(cluster, monkeypatch):
    monkeypatch.setattr(CountsTrips, "trips", 0)
    grid = {"var_smoothing": [1e-9, 1, 100]}
    search = RacingGridSearchCV(BAYES, grid, n_repeats=1, random_state=0)
    with joblib.parallel_config(backend="dask"):
        race = search.fit(CountsTrips(X.tolist()), y).race_
    assert CountsTrips.trips == 1
    np.testing.assert_array_equal(race.scores, search.fit(X, y).race_.scores)


def test_batches_send_the_data_once(cluster, monkeypatch, capsys):
    monkeypatch.setattr(CountsTrips, "trips", 0)
    monkeypatch.setattr(progress, "find_spec", lambda name: None)
    with joblib.parallel_config(backend="dask"):
        scores = run_in_batches(CountsTrips(X.tolist()), verbose=1)
    assert scores == cross_val_score(BAYES, X, y, cv=KFold(6)).tolist()
    assert CountsTrips.trips == 1
    assert "Done 6 out of 10" in capsys.readouterr().err


def test_a_failure_on_the_cluster_raises_its_own_error(cluster):
    with joblib.parallel_config(backend="dask"), pytest.raises(ValueError, match="'C'") as caught:
        compare(BAYES, LogisticRegression(C=-1), names=("good", "bad"))
    assert "model 'bad' on split" in caught.value.__notes__[0]
    wait_for(lambda: not any(cluster.who_has().values()))


def test_the_data_is_sent_again_once_its_last_copy_has_died(cluster):
    def holders():
        cluster.amm.run_once()  # Dask's memory manager, which drops spare copies
        return [w for key, held in cluster.who_has().items() if "Workload" in key for w in held]

    def kill_the_holder():
        wait_for(lambda: len(holders()) == 1)
        os.kill(cluster.run(os.getpid)[holders()[0]], signal.SIGKILL)
        wait_for(lambda: not holders())

    with joblib.parallel_config(backend="dask"):
        scores = run_in_batches(X, between=kill_the_holder, verbose=0)
    assert scores == cross_val_score(BAYES, X, y, cv=KFold(6)).tolist()


def test_killed_workers_lose_nothing_even_with_the_last_copy(cluster, tmp_path):
    def kill():
        wait_for(lambda: len(calls(tmp_path)) >= 3)
        for worker in cluster.run(os.getpid).values():
            os.kill(worker, signal.SIGKILL)
        return len(calls(tmp_path, "predict"))

    with (
        ThreadPoolExecutor() as threads,
        joblib.parallel_config(backend="dask", wait_for_workers_timeout=120),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        killed = threads.submit(kill)
        result = compare(Logged(tmp_path, seconds=0.2), FOREST, ttest_method="corrected")
    assert killed.result() < 10
    assert len(calls(tmp_path)) < 15  # what had ended is not done again
    np.testing.assert_equal(result.record.scores, compare(BAYES, FOREST).record.scores)


def test_a_death_while_the_data_is_being_sent_loses_nothing(cluster, monkeypatch):
    scatter, failures = cluster.scatter, [CommClosedError("Stream is closed")]

    def scatter_after_a_failure(*args, **options):
        if failures:
            raise failures.pop()
        return scatter(*args, **options)

    monkeypatch.setattr(cluster, "scatter", scatter_after_a_failure)
    with joblib.parallel_config(backend="dask"):
        result = compare()
    assert (failures, result) == ([], compare())


def test_another_cause_is_not_blamed_on_dying_workers(cluster, monkeypatch):
    def scatter(*args, **options):
        raise OSError("No space left on device")

    monkeypatch.setattr(cluster, "scatter", scatter)
    monkeypatch.setattr("sklcompare._cv.fitting.cluster.SECONDS_TO_NOTICE_A_DEATH", 0)
    with joblib.parallel_config(backend="dask"), pytest.raises(RuntimeError) as caught:
        compare()
    assert str(caught.value).endswith("in 3 tries. The cause: OSError: No space left on device")
    assert isinstance(caught.value.__cause__, OSError)


def test_a_comparison_that_runs_on_a_worker_recovers_too():
    def on_a_worker():
        work, tasks = six_folds(X)
        with (
            joblib.parallel_config(backend="dask"),
            running.Runner(work, cache=None, n_jobs=None, n_fits=6, verbose=0) as runner,
        ):
            with pytest.raises(ValueError, match="var_smoothing"):
                runner.run([replace(tasks[0], settings={"var_smoothing": -1})])
            runner.cluster.data.cancel()  # as when its last holder dies
            return [fit.scores["accuracy"] for fit in runner.run(tasks)]

    with LocalCluster(n_workers=1, processes=False, **LOCAL) as workers, Client(workers) as client:
        scores = client.submit(on_a_worker).result(timeout=120)
    assert scores == cross_val_score(BAYES, X, y, cv=KFold(6)).tolist()


@pytest.mark.parametrize("backend", ["sequential", "loky", "dask"])
def test_a_failure_can_come_back_as_a_value(backend, cluster, tmp_path):
    work, tasks = six_folds(X)
    tasks[1] = replace(tasks[1], settings={"var_smoothing": -1}, label="bad")
    for memory in (None, tmp_path, tmp_path):
        cache = open_cache(memory, work, 0)
        with (
            joblib.parallel_config(backend=backend),
            running.Runner(work, cache=cache, n_jobs=2, n_fits=6, verbose=0) as runner,
        ):
            first, failed, *_ = runner.attempt(tasks)
        assert first.scores["accuracy"] == cross_val_score(BAYES, X, y, cv=KFold(6))[0]
        assert isinstance(failed, Failure)
        assert failed.error.startswith("InvalidParameterError: The 'var_smoothing'")


class TellsItsThread(GaussianNB):
    def fit(self, X, y):
        assert threading.current_thread() is not threading.main_thread()
        return super().fit(X, y)


def test_an_empty_cluster_is_announced_and_its_first_worker_does_the_fits(recwarn):
    def notices():
        return [caught.category for caught in recwarn if "no workers yet" in str(caught.message)]

    def scale_once_warned():
        wait_for(notices)
        workers.scale(1)

    with (
        LocalCluster(n_workers=0, processes=False, **LOCAL) as workers,
        Client(workers),
        joblib.parallel_config(backend="dask", wait_for_workers_timeout=120),
        ThreadPoolExecutor() as threads,
    ):
        threads.submit(scale_once_warned)
        result = compare(TellsItsThread(), names=("GaussianNB", "DecisionTreeClassifier"))
    assert notices() == [UserWarning]
    assert result == compare()
