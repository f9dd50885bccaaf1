"""How a ranking over many data sets is saved."""

from .._decision.schema import DECISION, DIAGNOSTICS, FINDINGS, VERSIONS
from .._storage.codecs import FLAG, NUMBER, TEXT, USERS_VALUE, Fields, Items, Maybe, Numbers
from .benchmark import Benchmark, BenchmarkRow
from .pairs import PairOptions
from .ranks import FriedmanResult
from .table import DatasetScores, check_size


def _benchmark_fits(result: Benchmark) -> bool:
    check_size(n_datasets=len(result.datasets), n_models=len(result.names))
    return sorted(row.name for row in result.rows) == sorted(set(result.names))


TABLE = Fields(
    DatasetScores,
    {
        "datasets": Items(USERS_VALUE, "data sets"),
        "names": Items(TEXT, "models"),
        "labels": Items(TEXT, "models"),
        "scores": Numbers("f", "data sets", "models"),
        "rounding": NUMBER,
        "metric": TEXT,
        "loss": TEXT,
        "deviations": Maybe(Numbers("f", "data sets", "models")),
        "dropped": Items(USERS_VALUE),
    },
)
ROW = Fields(
    BenchmarkRow,
    {
        "name": TEXT,
        "mean_rank": NUMBER,
        "mean_score": Maybe(NUMBER),
        "adjusted_pvalue": NUMBER,
        "contender": FLAG,
    },
)
OPTIONS = Fields(
    PairOptions,
    {"rope": NUMBER, "relative": FLAG, "greater_is_better": FLAG, "confidence_level": NUMBER},
)
BENCHMARK = Fields(
    Benchmark,
    {
        "rows": Items(ROW, "models"),
        "friedman": Maybe(Fields(FriedmanResult, {"statistic": NUMBER, "pvalue": NUMBER})),
        "critical_difference": NUMBER,
        "diagnostics": DIAGNOSTICS,
        "decision": DECISION,
        "accept": Items(TEXT),
        "findings": FINDINGS,
        "inherited": DIAGNOSTICS,
        "table": TABLE,
        "options": OPTIONS,
        "versions": VERSIONS,
    },
    check=_benchmark_fits,
)


KINDS = {"benchmark": BENCHMARK}
