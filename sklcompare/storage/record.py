"""Format version 2: the record of a cross-validation."""

import numpy as np

from .._labels import Encoded
from .._validation import Array
from ..evaluation.design import Design
from ..evaluation.record import CVRecord, Halves, ModelNotes, Run
from ..evaluation.splits import Splits
from .codecs import (
    FLAG,
    INTEGER,
    LABEL,
    NUMBER,
    TEXT,
    USERS_VALUE,
    Codec,
    Either,
    Fields,
    Items,
    Maybe,
    Numbers,
    Pairs,
    Size,
)
from .shared import VERSIONS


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
    if not (run := record.run):
        return record.splits is None
    y, predictions = (x.codes if isinstance(x, Encoded) else x for x in (run.y, run.predictions))
    return bool(record.splits and predictions.shape[1:] == (record.splits.n_repeats, *y.shape))


DESIGN = Fields(
    Design,
    {
        "n_rows": Maybe(Size("rows")),
        "n_folds": Maybe(INTEGER),
        "description": TEXT,
        "n_dropped_repeats": INTEGER,
        "time_ordered": FLAG,
        "n_groups": Maybe(INTEGER),
        "leaked_share": NUMBER,
        "majority_share": NUMBER,
        "halving": FLAG,
        "adaptive_search": FLAG,
        "frozen_search_step": FLAG,
        "shuffled_time": FLAG,
        "reversed_metrics": Items(TEXT),
        "unchecked_metrics": Items(TEXT),
        "allows_halves": FLAG,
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
    Run,
    {
        "y": _target("rows"),
        "predictions": _target("models", "repeats", "rows"),
        "groups": Maybe(_encoded(USERS_VALUE, Numbers("u", "rows"))),
        "weights": Pairs(TEXT, Numbers("f", "rows")),
        "scorer_names": Pairs(TEXT, TEXT),
        "models": Items(MODEL, "models"),
        "seed": INTEGER,
    },
)
HALVES = Fields(
    Halves,
    {
        "splits": _splits("half-sample splits"),
        "scores": Pairs(TEXT, Numbers("f", "models", "half-sample splits")),
    },
)
RECORD = Fields(
    CVRecord,
    {
        "names": Items(TEXT, "models"),
        "scores": Pairs(TEXT, Numbers("f", "models", "splits")),
        "test_train_ratio": NUMBER,
        "splits": Maybe(_splits("splits")),
        "fit_times": Maybe(Numbers("f", "models", "splits")),
        "design": DESIGN,
        "run": Maybe(RUN),
        "halves": Maybe(HALVES),
        "versions": VERSIONS,
    },
    check=_record_fits,
)
