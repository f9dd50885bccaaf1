"""How a cross-validation is saved."""

import numpy as np

from .._decision.schema import (
    ALTERNATIVE,
    FINDINGS,
    NAMES,
    SEGMENT,
    VERSIONS,
    leaderboard_schema,
    pair_schema,
)
from .._fscore.permutation import FScoreOptions
from .._fscore.result import FScoreDifference, FScoreTestResult
from .._storage.codecs import (
    FLAG,
    INTEGER,
    LABEL,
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
    Numbers,
    Size,
)
from .._utils.labels import Encoded
from .._utils.validation import Array
from .comparison import Comparison
from .evidence import CVEvidence, CVTests
from .record import CVRecord, CVRun, Design, Halves, ModelNotes, count_splits
from .splits import Splits


def _encoded(value: Codec, codes: Numbers) -> Fields:
    return Fields(
        Encoded,
        {"values": Items(value), "codes": codes},
        check=lambda encoded: bool(encoded.codes.max() < len(encoded.values)),
    )


def _target(*axes: str) -> Codec:
    labels = _encoded(LABEL, Numbers("u", *axes, ...))
    return Either(labels, Numbers("f", *axes, ...), types=(Encoded, dict))


def _splits(size: str) -> Fields:
    return Fields(
        Splits,
        {
            "n_rows": Size("rows"),
            "sides": Items(Items(Numbers("u", ...), 2), size),
            "repeat_of": Items(INTEGER, size),
            "n_folds": Maybe(INTEGER),
            "test_train_ratio": NUMBER,
            "positions": Items(INTEGER, size),
            "n_dropped_repeats": INTEGER,
            "description": TEXT,
        },
        attributes={"sides": "packed", "positions": "kept"},
        check=_splits_fit,
    )


def _splits_fit(splits: Splits) -> bool:
    def fits(side: Array) -> bool:
        if side.dtype == np.uint8:
            return side.shape == ((splits.n_rows + 7) // 8,)
        return side.ndim == 1 and bool(side.max() < splits.n_rows)

    counts_up = set(np.diff([0, *splits.repeat_of]).tolist()) <= {0, 1}
    return counts_up and all(fits(side) for pair in splits.packed for side in pair)


def _record_fits(record: CVRecord) -> bool:
    if sorted(record.design.time_order) not in ([], list(range(count_splits(record)))):
        return False
    if not (run := record.run):
        return record.splits is None
    if not record.splits or run.predictions is None:
        return bool(record.splits)
    return run.y is not None and run.predictions.shape[1:] == (
        record.splits.n_repeats,
        *run.y.shape,
    )


DESIGN = Fields(
    Design,
    {
        "n_rows": Maybe(Size("rows")),
        "n_folds": Maybe(INTEGER),
        "description": TEXT,
        "n_dropped_repeats": INTEGER,
        "time_ordered": FLAG,
        "time_order": Items(INTEGER),
        "max_blocks": INTEGER,
        "n_groups": Maybe(INTEGER),
        "is_search": FLAG,
        "halving": FLAG,
        "lack_for_check": TEXT,
        "n_planned_repeats": Maybe(INTEGER),
    },
)
MODEL = Fields(
    ModelNotes,
    {
        "shown_name": TEXT,
        "description": TEXT,
        "recipe": TEXT,
        "was_fitted": FLAG,
        "n_warned": INTEGER,
        "first_warning": TEXT,
        "has_frozen_step": FLAG,
        "tunes_across_groups": FLAG,
    },
)
RUN = Fields(
    CVRun,
    {
        "y": Maybe(_target("rows")),
        "predictions": Maybe(_target("models", "repeats", "rows")),
        "groups": Maybe(_encoded(USERS_VALUE, Numbers("u", "rows"))),
        "weights": Entries(TEXT, Numbers("f", "rows")),
        "models": Items(MODEL, "models"),
        "pos_label": USERS_VALUE,
        "seed": INTEGER,
    },
)
HALVES = Fields(
    Halves,
    {
        "splits": _splits("half-sample splits"),
        "scores": Entries(TEXT, Numbers("f", "models", "half-sample splits")),
        "segment_scores": Entries(TEXT, Numbers("f", "models", "segments", "half-sample splits")),
        "errors": Entries(TEXT, TEXT),
    },
)
RECORD = Fields(
    CVRecord,
    {
        "names": Items(TEXT, "models"),
        "scores": Entries(TEXT, Numbers("f", "models", "splits")),
        "test_train_ratio": NUMBER,
        "splits": Maybe(_splits("splits")),
        "fit_times": Maybe(Numbers("f", "models", "splits")),
        "design": DESIGN,
        "scorer_names": Entries(TEXT, TEXT),
        "findings": FINDINGS,
        "run": Maybe(RUN),
        "halves": Maybe(HALVES),
        "segments": Entries(SEGMENT, INTEGER),
        "segment_scores": Entries(TEXT, Numbers("f", "models", "segments", "splits")),
        "versions": VERSIONS,
    },
    check=_record_fits,
)


AVERAGE = Choice("macro", "micro", "weighted", None)
FSCORE_DIFFERENCE = Fields(
    FScoreDifference,
    {
        "score_a": NUMBER,
        "score_b": NUMBER,
        "difference": NUMBER,
        "pvalue": NUMBER,
        "adjusted_pvalue": NUMBER,
        "method": Choice("exact", "sample"),
    },
)
FSCORE_TEST = Fields(
    FScoreTestResult,
    {
        "per_label": Entries(LABEL, FSCORE_DIFFERENCE),
        "overall": Maybe(FSCORE_DIFFERENCE),
        "pvalues": Entries(LABEL, NUMBER),
        "adjusted_pvalues": Entries(LABEL, NUMBER),
        "names": NAMES,
        "beta": NUMBER,
        "average": AVERAGE,
        "alternative": ALTERNATIVE,
        "n_repeats": INTEGER,
        "n_resamples": INTEGER,
        "support": Entries(LABEL, NUMBER),
        "stray_labels": Items(LABEL),
        "uneven_labels": Entries(LABEL, Items(NUMBER, 2)),
    },
)
FSCORE_OPTIONS = Fields(
    FScoreOptions,
    {
        "beta": NUMBER,
        "labels": Maybe(Items(LABEL)),
        "average": AVERAGE,
        "alternative": ALTERNATIVE,
        "n_resamples": INTEGER,
    },
)
TESTS = Fields(
    CVTests,
    {
        "ttest_method": Choice("auto", "corrected", "half_sample", None),
        "fscore": FSCORE_OPTIONS,
        "n_jobs": Maybe(INTEGER),
    },
)
EVIDENCE = Fields(
    CVEvidence,
    {"record": RECORD, "tests": TESTS, "picked_from": INTEGER, "fscore_test": Maybe(FSCORE_TEST)},
)
KINDS = {
    "comparison": pair_schema(Comparison, EVIDENCE),
    "leaderboard": leaderboard_schema(EVIDENCE),
}
