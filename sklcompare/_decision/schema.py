"""How the parts that every setting shares are saved. A key is the attribute of its name."""

from collections.abc import Iterable
from typing import get_args

from .._storage.codecs import (
    FLAG,
    INTEGER,
    NUMBER,
    TEXT,
    USERS_VALUE,
    Choice,
    Codec,
    Either,
    Entries,
    Fields,
    Items,
    Maybe,
)
from .decision import Decision, Gate
from .diagnostics import Diagnostic
from .evidence import Evidence
from .leaderboard import Leaderboard, LeaderboardRow
from .options import Options
from .pair import Pair
from .slices import Slice
from .ttest import TTestMethod, TTestResult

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
        "method": Choice(*get_args(TTestMethod)),
        "n_splits": Maybe(INTEGER),
        "is_withheld": FLAG,
    },
    check=lambda test: test.df > 0 and test.scale >= 0,
)
OPTIONS = Fields(
    Options,
    {
        "rope": Either(Entries(TEXT, NUMBER), NUMBER, types=(dict, list)),
        "chosen": Maybe(Items(TEXT)),
        "relative_rope": FLAG,
        "confidence_level": NUMBER,
        "alternative": ALTERNATIVE,
        "losses": Items(TEXT),
        "accept": Items(TEXT),
    },
)


SEGMENT = USERS_VALUE
FINDINGS = Entries(TEXT, Entries(TEXT, USERS_VALUE))  # so that a new check needs no new format
GATE = Fields(
    Gate, {"worse": Items(TEXT), "unproven": Items(TEXT), "segments": Items(Items(USERS_VALUE, 2))}
)
DECISION = Fields(
    Decision,
    {"verdict": VERDICT, "withheld": Items(TEXT), "gates": Items(GATE), "borderline": Items(TEXT)},
)
SLICE = Fields(
    Slice,
    {"n_rows": INTEGER, "ttest": Maybe(TTEST), "adjusted_pvalue": NUMBER, "verdict": VERDICT},
)
ROW = Fields(
    LeaderboardRow,
    {
        "index": INTEGER,
        "name": TEXT,
        "params": Entries(USERS_VALUE, USERS_VALUE),
        "mean_score": NUMBER,
        "ttest": TTEST,
        "adjusted_pvalue": NUMBER,
        "contender": FLAG,
        "good_enough": FLAG,
        "fit_time": Maybe(NUMBER),
    },
)
ANSWER: dict[str, Codec] = {
    "metric": TEXT,
    "diagnostics": DIAGNOSTICS,
    "decision": DECISION,
    "options": OPTIONS,
}


def pair_schema(kind: type[Pair], evidence: Codec, **own_fields: Codec) -> Fields:
    def fits(result: Pair) -> bool:
        evidence = result.evidence
        return (
            set(result.ttests) == set(evidence.metrics)
            and all(list(x) == list(evidence.segments) for x in result.segments_by_metric.values())
            and _tests_fit(evidence, result.ttests.values())
            and result.ttest.names == evidence.names
        )

    tests: dict[str, Codec] = {
        "ttests": Entries(TEXT, TTEST),
        "segments_by_metric": Entries(TEXT, Entries(SEGMENT, SLICE)),
    }
    return Fields(kind, ANSWER | tests | own_fields | {"evidence": evidence}, check=fits)


def leaderboard_schema(evidence: Codec) -> Fields:
    def fits(board: Leaderboard) -> bool:
        return (
            {row.name for row in board.rows} == set(board.evidence.names)
            and board.metric in board.evidence.metrics
            and _tests_fit(board.evidence, (row.ttest for row in board.rows))
        )

    ranking: dict[str, Codec] = {
        "rows": Items(ROW, "models"),
        "excluded": Entries(INTEGER, TEXT),
        "segments": Entries(SEGMENT, Items(TEXT)),
    }
    return Fields(Leaderboard, ANSWER | ranking | {"evidence": evidence}, check=fits)


def _tests_fit(evidence: Evidence, tests: Iterable[TTestResult]) -> bool:
    return {test.n_splits for test in tests} == {evidence.provenance().get("n_splits")}
