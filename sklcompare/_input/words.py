"""Every list of words by which a table's labels are read.

A name proves nothing, so none of these may refuse a table: `reading` has the values bear a name
out, or else records it as a suspect. No list holds the names of models or of data sets.
"""

import re
from collections.abc import Collection, Hashable

from sklearn.metrics import get_scorer_names


def _with_plurals(text: str) -> dict[str, str]:
    """Return {word or its plural: word} for the words of a text."""
    return {word + ending: word for word in text.split() for ending in ("es", "s", "")}


# What a heading says that its column tells apart, and the words that may stand beside those.
FOLDS = _with_plurals("fold kfold split resample")
RUNS = _with_plurals("seed run")
SPLITS = FOLDS | RUNS | _with_plurals("rep repeat repetition iter iteration")
SAMPLES = _with_plurals("sample attempt epoch trial")
MODELS = _with_plurals(
    "model method algo algorithm classifier regressor learner estimator framework system"
)
DATASETS = _with_plurals("dataset task benchmark")
METRICS = _with_plurals("metric measure scorer scoring")
IDS = {"id", "idx", "index", "no", "num", "number", "name", "unnamed", "cv", "k", "outer", "random"}
TRUTHS = {"y", "y true", "y test", "y actual", "true", "test", "truth", "ground truth", "gold"}
TRUTHS |= {*_with_plurals("actual label target observed"), "true label", "true labels"}

# A list of losses is never complete, so the direction of a name is known only if it is a gain.
NEUTRAL = _with_plurals("score value result estimate")
GAINS = {name.replace("_", " ").removesuffix(" score") for name in get_scorer_names()}
GAINS |= {"acc", "auc", "auroc", "roc", "prec", "sens", "sensitivity", "spec", "specificity", "mcc"}
GAINS |= {"kappa", "rsquared", "bleu", "rouge", "ndcg", "exact match", "correct", "is correct"}
GAINS |= {"grade", "pass", "passed", "reward", "gain", "macro f1", "micro f1", "ppv", "npv"}
PREFIXES = {"test", "train", "training", "val", "valid", "validation", "eval", "cv", "mean", "avg"}
QUALIFIERS = PREFIXES | {"macro", "micro", "weighted", "balanced", "neg", "log", "grand", "total"}
# These serve only names that differ, such as mae_new and mae_old.
LOSSES = _with_plurals(
    "loss logloss err error mse rmse msle rmsle mae mase mape smape brier deviance perplexity ppl "
    "nll wer cer crps"
)
# A negated loss, a share of a loss explained, and what a model was trained with or is made of.
NO_LOSSES = {"neg", "negative", "negated", "d2", "correcting", "focal", "hinge", "dice", "huber"}
NO_LOSSES |= {"triplet", "contrastive", "center", "margin", "perceptual"}
TIMES = _with_plurals("time second sec duration elapsed latency")
OF_TIMES = {"fit", "score", "predict", "inference", "run", "wall", "cpu", "in", "s", "ms", "min"}

# The statistics that a row's label may name. A "tally" cannot be checked, and a "total" may be a
# mean or a sum.
SUMMARIES = {
    "total": _with_plurals("mean average avg sum total overall all summary"),
    "median": {"median"},
    "deviation": {"std", "sd", "stdev", "stddev", "dev", "deviation", "se", "sem"},
    "variance": {"var", "variance"},
    "min": {"min", "minimum"},
    "max": {"max", "maximum", "best"},
    "count": {"count"},
    "tally": _with_plurals("win rank ranking 1st geomean w"),
}
OF_SUMMARIES = {"of", "standard", "geometric", "tie", "ties", "draws", "t", "d", "l", "n"}

FOLD_NUMBER = re.compile(rf"(?:{'|'.join(FOLDS)})[\W_]*(\d+)", re.IGNORECASE)


def words_of(label: Hashable) -> list[str]:
    """Split "glm~LogLoss" and ("glm", "log_loss") alike, into "glm", "log" and "loss"."""
    text = " ".join(re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", str(label))).lower()
    return text.replace("random state", "seed").replace("data set", "dataset").split()


def mentions(label: Hashable, words: Collection[str]) -> bool:
    """Tell whether any word of a label is among `words`."""
    return any(word in words for word in words_of(label))


def is_heading_of(label: Hashable, words: Collection[str]) -> bool:
    """Tell whether a label is just one of `words`: "fold_id" is, and "5-fold stack" is not."""
    return mentions(label, words) and all(x in words or x in IDS for x in words_of(label))


def is_blank(heading: Hashable) -> bool:
    """Tell an empty heading, as pandas and polars read one."""
    return heading == "" or str(heading).startswith(("Unnamed: ", "_duplicated_"))


def is_truth(label: Hashable) -> bool:
    return " ".join(words_of(label)) in TRUTHS


def is_time(label: Hashable) -> bool:
    return mentions(label, TIMES) and not set(words_of(label)) - {*TIMES, *OF_TIMES, *QUALIFIERS}


def is_among(name: str, metrics: Collection[str]) -> bool:
    """Tell whether a name is one of `metrics`, but for what "test_f1_score" adds to "f1"."""
    words = words_of(name.partition("@")[0])
    while words[1:] and words[0] in PREFIXES:
        del words[0]
    return " ".join(words).removesuffix(" score") in metrics


def model_and_metric(label: Hashable) -> tuple[str, str]:
    """Split "glm_test_AUC" into "glm" and "auc". Either part may be empty."""
    words = [word for word in words_of(label) if word not in QUALIFIERS]
    metric = [x for x in words if x in GAINS or x in NEUTRAL or x in LOSSES or x in TIMES]
    return " ".join(word for word in words if word not in metric), " ".join(metric)


def is_metric(label: Hashable) -> bool:
    """Tell the name of a metric, of a time, or of the scores on the training rows."""
    model, metric = model_and_metric(label)
    return is_time(label) or mentions(label, {"train", "training"}) or bool(metric and not model)


def shared_loss(names: Collection[Hashable]) -> str:
    """Return the loss that every name holds, as mae_new and mae_old do, or else nothing."""
    if not names or any(mentions(name, NO_LOSSES) for name in names):
        return ""
    losses = [{LOSSES[word] for word in words_of(name) if word in LOSSES} for name in names]
    return min(set.intersection(*losses), default="")


def statistics_named(label: Hashable) -> set[str]:
    """Return the keys of `SUMMARIES` that a row's label names, if it says nothing else."""
    if isinstance(label, tuple):  # of several columns
        return set().union(*map(statistics_named, label))
    if not isinstance(label, str):
        return set()
    named = {key for key, words in SUMMARIES.items() if mentions(label, words)}
    known = [*SUMMARIES.values(), OF_SUMMARIES, QUALIFIERS, IDS, DATASETS, NEUTRAL, GAINS, LOSSES]
    is_whole = named and all(any(word in words for words in known) for word in words_of(label))
    return named if is_whole else set()


def folds_among(labels: Collection[Hashable]) -> list[Hashable]:
    """Return labels such as "Fold 3", if they are at least half and fold 1 is among them."""
    numbers = {x: int(found[1]) for x in labels if (found := FOLD_NUMBER.search(str(x)))}
    are_folds = 1 in numbers.values() and len(numbers) >= max(2, len(set(labels)) / 2)
    return list(numbers) if are_folds else []
