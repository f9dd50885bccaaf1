"""Format version 1, rewritten as version 2. This is frozen, and knows no class of the package."""

from typing import Any

UNSAFE = {
    "imbalanced_accuracy",
    "duplicate_rows",
    "few_groups",
    "groups_not_routed",
    "frozen_step",
    "time_ordered",
    "constant_difference",
}


def upgrade(header: dict[str, Any]) -> dict[str, Any]:
    (name,) = header["result"]
    kind = {"Comparison": "comparison", "Leaderboard": "leaderboard"}[name]
    return {"kind": kind, "result": _untag(header["result"])}


def _untag(value: Any) -> Any:
    """In version 1, every object has one key, the type of its content."""
    if isinstance(value, list):
        return [_untag(item) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag in ("tuple", "dict", "float", "array"):
        return _untag(content)
    # Version 2 tags users' own values as version 1 did, so only their container is opened.
    own = {"LeaderboardRow": "params", "Encoded": "values"}.get(tag)
    fields = {key: _untag(item) for key, item in content.items() if key != own}
    if own:
        (fields[own],) = content[own].values()
    return fields | _additions(tag, fields)


def _additions(tag: str, old: dict[str, Any]) -> dict[str, Any]:
    match tag:
        case "TTestResult":
            return {"method": "corrected", "n_splits": old["df"] + 1}
        case "FScoreTestResult":
            return {"support": [], "stray_labels": [], "uneven_labels": []}
        case "Diagnostic":
            return {"unsafe": old["code"] in UNSAFE}
        case "Splits":
            return {"sides": old["packed"], "positions": old["kept"]}
        case "CVRecord":
            return _of_record(old)
        case "Comparison":
            return _of_options(old) | {"picked_from": old["_picked_from"]}
        case "Leaderboard":
            return _of_options(old)
    return {}


def _of_record(old: dict[str, Any]) -> dict[str, Any]:
    design = old["_design"] | {
        "n_rows": old["splits"] and old["splits"]["n_rows"],
        "adaptive_search": False,
        "shuffled_time": False,
        "reversed_metrics": [],
        "unchecked_metrics": [],
        "allows_halves": False,
        "n_planned_repeats": None,
    }
    if run := old["_run"]:
        for name, model in zip(old["names"], run["models"], strict=True):
            model |= {"shown_name": name, "description": "", "was_fitted": False}
    return {"design": design, "run": run, "halves": None, "versions": old["_versions"]}


def _of_options(old: dict[str, Any]) -> dict[str, Any]:
    options, metrics = old["_options"], [metric for metric, _ in old["record"]["scores"]]
    fscore = options["fscore"]
    return {
        "options": options
        | {
            "guarded": [],  # a dict of ropes may be the user's or a retest's
            "alternative": fscore["alternative"],
            "losses": [] if options["greater_is_better"] else metrics,
        },
        "tests": {"ttest_method": "corrected", "fscore": fscore, "n_jobs": options["n_jobs"]},
    }
