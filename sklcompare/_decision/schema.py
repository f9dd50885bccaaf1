"""Format version 2: the parts that several kinds of result hold."""

from .._storage.codecs import (
    FLAG,
    INTEGER,
    NUMBER,
    TEXT,
    Choice,
    Either,
    Entries,
    Fields,
    Items,
    Maybe,
)
from .diagnostics import Diagnostic
from .options import Options
from .ttest import TTestResult

NAMES = Items(TEXT, 2)
VERSIONS = Entries(TEXT, TEXT)
VERDICT = Choice("a_better", "b_better", "equivalent", "inconclusive")
ALTERNATIVE = Choice("two-sided", "greater", "less")
DIAGNOSTICS = Items(Fields(Diagnostic, {"code": TEXT, "message": TEXT, "unsafe": FLAG}))
TTEST = Fields(
    TTestResult,
    {
        "names": NAMES,
        "mean_a": NUMBER,
        "mean_b": NUMBER,
        "mean_difference": NUMBER,
        "scale": NUMBER,
        "df": NUMBER,
        "statistic": NUMBER,
        "pvalue": NUMBER,
        "prob_a_better": NUMBER,
        "prob_equivalent": NUMBER,
        "prob_b_better": NUMBER,
        "verdict": VERDICT,
        "a_not_worse": FLAG,
        "b_not_worse": FLAG,
        "rope": NUMBER,
        "n_folds": Maybe(INTEGER),
        "test_train_ratio": NUMBER,
        "alternative": ALTERNATIVE,
        "greater_is_better": FLAG,
        "confidence_level": NUMBER,
        "method": Choice("corrected", "half_sample", "jackknife", "bootstrap"),
        "n_splits": Maybe(INTEGER),
    },
)
OPTIONS = Fields(
    Options,
    {
        "rope": Either(Entries(TEXT, NUMBER), NUMBER, types=(dict, list)),
        "guarded": Items(TEXT),
        "relative_rope": FLAG,
        "confidence_level": NUMBER,
        "alternative": ALTERNATIVE,
        "losses": Items(TEXT),
    },
    attributes={"guarded": "also_guarded"},
)
