"""How a comparison on a held-out set is saved."""

from .._decision.schema import FINDINGS, NAMES, SEGMENT, SLICE, VERSIONS, pair_schema
from .._storage.codecs import (
    FLAG,
    INTEGER,
    LABEL,
    NUMBER,
    TEXT,
    Choice,
    Entries,
    Fields,
    Items,
    Maybe,
    Numbers,
)
from .comparison import HoldoutComparison
from .evidence import HoldoutEvidence, MetricEvidence, Origin, Sample
from .metrics.jackknife import HoldoutEstimate
from .metrics.labels import LabelEstimates

ESTIMATE = Fields(
    HoldoutEstimate,
    {
        "score_a": NUMBER,
        "score_b": NUMBER,
        "difference": NUMBER,
        "scale": NUMBER,
        "df": NUMBER,
        "n_blocks": Maybe(INTEGER),
        "autocorrelation": NUMBER,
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
        "names": NAMES,
        "shown_names": NAMES,
        "descriptions": Items(TEXT),
        "recipes": Items(TEXT),
        "versions": VERSIONS,
    },
)
EVIDENCE = Fields(
    HoldoutEvidence,
    {
        "origin": ORIGIN,
        "sample": SAMPLE,
        "metrics": Entries(TEXT, METRIC),
        "findings": FINDINGS,
        "labels": Items(LABEL, "labels"),
        "label_estimates": Maybe(LABEL_ESTIMATES),
        "support": Entries(LABEL, INTEGER),
        "pos_label": Maybe(LABEL),
        "n_resamples": Maybe(INTEGER),
        "seed": Maybe(INTEGER),
        "is_per_example": FLAG,
    },
)
KINDS = {"holdout": pair_schema(HoldoutComparison, EVIDENCE, per_label=Entries(LABEL, SLICE))}
