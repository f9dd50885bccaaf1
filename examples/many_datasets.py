"""Five classifiers on twelve data sets: the ranks, the tests and the diagram for a paper."""

import tempfile
from pathlib import Path

from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklcompare import compare_datasets, compare_estimators

tasks = {
    "iris": datasets.load_iris(return_X_y=True),
    "wine": datasets.load_wine(return_X_y=True),
    "breast cancer": datasets.load_breast_cancer(return_X_y=True),
    "digits": datasets.load_digits(return_X_y=True),
    "moons": datasets.make_moons(300, noise=0.3, random_state=0),
    "circles": datasets.make_circles(300, noise=0.2, factor=0.5, random_state=0),
    "shells": datasets.make_gaussian_quantiles(n_samples=300, n_features=4, random_state=0),
    "hastie": datasets.make_hastie_10_2(300, random_state=0),
    **{
        f"clusters in {n}-D": datasets.make_classification(300, n_informative=n, random_state=n)
        for n in (3, 6, 9, 12)
    },
}
models = {
    "SVM": make_pipeline(StandardScaler(), SVC()),
    "k-NN": make_pipeline(StandardScaler(), KNeighborsClassifier()),
    "LDA": LinearDiscriminantAnalysis(),
    "naive Bayes": GaussianNB(),
    "tree": DecisionTreeClassifier(),
}

boards = {
    name: compare_estimators(models, X, y, n_repeats=2, random_state=0)
    for name, (X, y) in tasks.items()
}
benchmark = compare_datasets(boards, rope=0.01)
print(benchmark, benchmark.compare("SVM", "tree"), benchmark.methods(), sep="\n\n")

folder = Path(tempfile.mkdtemp())
benchmark.plot().savefig(folder / "ranks.pdf")
for part in ("scores", "ranks", "pairs"):
    table = benchmark.to_latex(part, label=f"tab:{part}")
    (folder / f"{part}.tex").write_text(table, encoding="utf-8")
print(f"\nThe diagram and the tables are in {folder}.")
