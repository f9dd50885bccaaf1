"""How a comparison on a held-out set is saved."""

from .._decision.schema import DIAGNOSTICS, NAMES, OPTIONS, TTEST, VERDICT, VERSIONS
from .._decision.slices import Slice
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
    Plain,
)
from .checks import Findings
from .comparison import HoldoutComparison, Origin
from .evidence import HoldoutEvidence, MetricEvidence, Sample
from .metrics.jackknife import HoldoutEstimate
from .metrics.labels import LabelEstimates


def _comparison_fits(result: HoldoutComparison) -> bool:
    evidence = result.evidence
    return (
        result.names == result.origin.names
        and result.metric in result.ttests
        and result.ttests.keys() == evidence.metrics.keys()
        and tuple(result.segments) == evidence.sample.segments
        and tuple(result.per_label) == evidence.labels
    )


SEGMENT = Maybe(Plain((bool, int, float, str)))
POSTERIOR = Fields(
    HoldoutEstimate,
    {
        "score_a": NUMBER,
        "score_b": NUMBER,
        "difference": NUMBER,
        "scale": NUMBER,
        "df": NUMBER,
        "n_blocks": Maybe(INTEGER),
        "autocorrelation": NUMBER,
        "n_carrying": Maybe(NUMBER),
        "n_disagreeing": Maybe(INTEGER),
    },
)
METRIC = Fields(
    MetricEvidence,
    {
        "method": Choice("jackknife", "bootstrap"),
        "scorer_name": Maybe(TEXT),
        "uses_predict": FLAG,
        "whole": POSTERIOR,
        "segments": Items(Maybe(POSTERIOR), "segments"),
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
FINDINGS = Fields(
    Findings,
    {
        "identical": FLAG,
        "majority_share": NUMBER,
        "stray_labels": Items(LABEL),
        "n_stray_rows": Items(INTEGER, 2),
        "seem_recoded": FLAG,
        "mismatched_scores": Items(FLAG, 2),
        "mismatched_labels": Items(FLAG, 2),
        "from_estimators": FLAG,
        "reversed_metrics": Items(TEXT),
    },
)
FOR_EACH_LABEL = Numbers("f", "labels", writable=False)
LABEL_POSTERIORS = Fields(
    LabelEstimates,
    {
        "n_rows": Numbers("i", "labels", writable=False),
        "is_defined": Numbers("b", "labels", writable=False),
        "score_a": FOR_EACH_LABEL,
        "score_b": FOR_EACH_LABEL,
        "scale": FOR_EACH_LABEL,
        "df": FOR_EACH_LABEL,
    },
)
EVIDENCE = Fields(
    HoldoutEvidence,
    {
        "sample": SAMPLE,
        "metrics": Entries(TEXT, METRIC),
        "findings": FINDINGS,
        "labels": Items(LABEL, "labels"),
        "label_posteriors": Maybe(LABEL_POSTERIORS),
        "support": Entries(LABEL, INTEGER),
        "pos_label": Maybe(LABEL),
        "n_resamples": Maybe(INTEGER),
        "seed": Maybe(INTEGER),
        "is_per_example": FLAG,
    },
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
SLICE = Fields(
    Slice,
    {"n_rows": INTEGER, "ttest": Maybe(TTEST), "adjusted_pvalue": NUMBER, "verdict": VERDICT},
)
HOLDOUT_COMPARISON = Fields(
    HoldoutComparison,
    {
        "names": NAMES,
        "metric": TEXT,
        "verdict": VERDICT,
        "ttest": TTEST,
        "ttests": Entries(TEXT, TTEST),
        "per_label": Entries(LABEL, SLICE),
        "segments": Entries(SEGMENT, SLICE),
        "n_rows": INTEGER,
        "n_groups": Maybe(INTEGER),
        "diagnostics": DIAGNOSTICS,
        "evidence": EVIDENCE,
        "origin": ORIGIN,
        "options": OPTIONS,
    },
    check=_comparison_fits,
)
