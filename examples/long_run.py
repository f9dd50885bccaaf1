"""Spread the fits over a Dask cluster, keep each as it ends, and save the result."""

import tempfile

import joblib
from distributed import Client
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

import sklcompare

if __name__ == "__main__":
    X, y = load_digits(return_X_y=True)
    with (
        tempfile.TemporaryDirectory() as folder,  # in real use, a folder that all workers see
        Client(n_workers=2, dashboard_address=None),  # or Client("scheduler-address:8786")
        joblib.parallel_config(backend="dask"),
    ):
        models = ExtraTreesClassifier(30), RandomForestClassifier(30)
        comparator = sklcompare.ModelComparator(*models, memory=folder, random_state=0, verbose=1)
        comparator.fit(X, y).result_.save(f"{folder}/result.npz")
        print(sklcompare.load(f"{folder}/result.npz").retest(rope=0.02))
