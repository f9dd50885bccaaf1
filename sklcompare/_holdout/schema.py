"""How a comparison or a leaderboard on a held-out set is saved."""

from .._decision.schema import FINDINGS, SEGMENT, SLICE, VERSIONS, leaderboard_schema, pair_schema
from .._storage.codecs import (
    FLAG,
    INTEGER,
    LABEL,
    NUMBER,
    TEXT,
    Choice,
    Codec,
    Entries,
    Fields,
    Items,
    Maybe,
    Numbers,
    Size,
)
from .checks import Signs
from .comparison import HoldoutComparison
from .evidence import HoldoutEvidence, MetricEvidence, Origin, Sample
from .metrics.bootstrap import Resampled
from .metrics.estimate import HoldoutEstimate, Order
from .metrics.labels import LabelEstimates
from .metrics.units import Units
from .scored import MetricRows, ScoredRows

ESTIMATE = Fields(
    HoldoutEstimate,
    {
        "score_a": NUMBER,
        "score_b": NUMBER,
        "difference": NUMBER,
        "scale": NUMBER,
        "df": NUMBER,
        "rows_scale": NUMBER,
        "deviations": Items(NUMBER, 2),
        "n_blocks": Maybe(INTEGER),
        "widened_by": Choice("dates", "blocks", None),
        "autocorrelation": NUMBER,
        "design_effects": Items(NUMBER),
        "effective_n": Maybe(NUMBER),
        "n_disagreeing": Maybe(INTEGER),
    },
    check=lambda estimate: estimate.df > 0 and estimate.scale >= 0,
)
METRIC = Fields(
    MetricEvidence,
    {
        "method": Choice("jackknife", "bootstrap"),
        "scorer_name": Maybe(TEXT),
        "uses_predict": FLAG,
        "whole": ESTIMATE,
        "segments": Items(Maybe(ESTIMATE), "segments"),
    },
)
SAMPLE = Fields(
    Sample,
    {
        "n_rows": INTEGER,
        "n_groups": Maybe(INTEGER),
        "n_effective": NUMBER,
        "is_weighted": FLAG,
        "time_ordered": FLAG,
        "dates": Choice("sorted", "unsorted", None),
        "ids": Entries(TEXT, INTEGER),
        "segments": Items(SEGMENT, "segments"),
        "segment_rows": Items(INTEGER, "segments"),
    },
)
FOR_EACH_LABEL = Numbers("f", "labels", writable=False)
LABEL_ESTIMATES = Fields(
    LabelEstimates,
    {
        "n_rows": Numbers("i", "labels", writable=False),
        "is_defined": Numbers("b", "labels", writable=False),
        "score_a": FOR_EACH_LABEL,
        "score_b": FOR_EACH_LABEL,
        "scale": FOR_EACH_LABEL,
        "df": FOR_EACH_LABEL,
    },
    check=lambda labels: bool(((labels.df > 0) & (labels.scale >= 0))[labels.is_defined].all()),
)
ORIGIN = Fields(
    Origin,
    {
        "names": Items(TEXT, "models"),
        "shown_names": Items(TEXT, "models"),
        "n_runs": Items(INTEGER, "models"),
        "descriptions": Items(TEXT),
        "recipes": Items(TEXT),
        "n_missing": Items(INTEGER),
        "versions": VERSIONS,
    },
    check=lambda origin: min(origin.n_runs) > 0,
)
ON_HELD_OUT_ROWS: dict[str, Codec] = {
    "origin": ORIGIN,
    "sample": SAMPLE,
    "findings": FINDINGS,
    "labels": Items(LABEL, "labels"),
    "support": Entries(LABEL, INTEGER),
    "pos_label": Maybe(LABEL),
    "n_resamples": Maybe(INTEGER),
    "seed": Maybe(INTEGER),
    "is_per_example": FLAG,
}
EVIDENCE = Fields(
    HoldoutEvidence,
    {
        **ON_HELD_OUT_ROWS,
        "metrics": Entries(TEXT, METRIC),
        "label_estimates": Maybe(LABEL_ESTIMATES),
    },
)

CODES = Numbers("iu", "rows")
RESAMPLED = Fields(
    Resampled,
    {"scores": Numbers("f", "runs"), "draws": Numbers("f", "runs", "draws"), "effective_n": NUMBER},
)
METRIC_ROWS = Fields(
    MetricRows,
    {
        "scorer_name": Maybe(TEXT),
        "uses_predict": FLAG,
        "truth": Numbers("biuf", "rows"),
        "outputs": Items(Numbers("biuf", "rows", ...), "runs"),
        "misfits": Items(Numbers("biuf", "rows")),
        "resampled": Items(Maybe(RESAMPLED)),
    },
)
UNITS = Fields(
    Units, {"n_rows": Size("rows"), "codes": Maybe(CODES), "weights": Maybe(Numbers("f", "rows"))}
)
ORDER = Fields(
    Order,
    {
        "time_ordered": Maybe(FLAG),
        "dates": Maybe(CODES),
        "segments": Maybe(CODES),
        "ids": Items(CODES),
    },
)
SIGNS = Fields(
    Signs, dict.fromkeys(Signs._fields, FLAG) | {"strays": Items(LABEL), "n_stray_rows": INTEGER}
)
SCORED_ROWS = Fields(
    ScoredRows,
    {
        **ON_HELD_OUT_ROWS,
        "metrics": Entries(TEXT, METRIC_ROWS),
        "units": UNITS,
        "order": ORDER,
        "members": Items(Numbers("i", ...), "segments"),
        "signs": Items(SIGNS),
        "predicted": Maybe(METRIC_ROWS),
    },
    check=lambda x: {len(rows.outputs) for rows in x.metrics.values()} == {sum(x.origin.n_runs)},
)
KINDS = {
    "holdout": pair_schema(HoldoutComparison, EVIDENCE, per_label=Entries(LABEL, SLICE)),
    "holdout leaderboard": leaderboard_schema(SCORED_ROWS),
}
