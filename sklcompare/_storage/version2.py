"""Format version 2, rewritten as version 3. This is frozen, and knows no class of the package.

Version 2 worked the gates out again on loading. Its rules stand here, so that its files keep
their answers under any later ones. Its unsafe diagnostics withheld nothing, so they are accepted.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from scipy.special import stdtr, stdtrit

Json: TypeAlias = dict[str, Any]

OF_BENCHMARKS = {"dropped_datasets", "leader_beaten", "too_few_datasets", "mixed_scales"}


def upgrade(header: Json, read_array: Callable[[str], Any]) -> Json:
    kind, old = header["kind"], header["result"]
    _mark_tests(old)
    accept = sorted(_unsafe_codes(old))
    if kind == "benchmark":
        return {"kind": kind, "result": old | _benchmark(old) | {"accept": accept}}
    options = old["options"] | {"chosen": old["options"]["guarded"] or None, "accept": accept}
    if kind == "leaderboard":
        new = _leaderboard(old, read_array)
    else:
        segments = [[old["metric"], old["segments"]]] if old.get("segments") else []
        new = {"decision": _decide_pair(old), "segments_by_metric": segments}
    evidence = _holdout_evidence(old) if kind == "holdout" else _cv_evidence(old)
    return {"kind": kind, "result": old | new | {"options": options, "evidence": evidence}}


def _unsafe_codes(old: Json) -> set[str]:
    """The question's own were only warned of, and not kept."""
    options = old["options"]
    codes = {found["code"] for found in old["diagnostics"] if found["unsafe"]}
    ropes = (
        dict(options["rope"]).values() if isinstance(options["rope"], list) else [options["rope"]]
    )
    if max(ropes, default=0) >= 1:
        codes.add("wide_rope")
    if options["confidence_level"] <= 0.2:
        codes.add("low_confidence")
    return codes


def _mark_tests(old: Json) -> None:
    slices = [part for key in ("segments", "per_label") for _, part in old.get(key, [])]
    tests = [holder["ttest"] for holder in [*old.get("rows", []), *slices] if holder.get("ttest")]
    for test in [*tests, *dict(old.get("ttests", [])).values()]:
        test["is_withheld"] = False


def _claims(test: Json, variance: float) -> tuple[bool, ...]:
    """Tell whether A and B are shown better, and not worse, at a multiple of the variance."""
    scale = test["scale"] * math.sqrt(variance if test["method"] == "corrected" else 1)
    reach = -float(stdtrit(test["df"], (1 - test["confidence_level"]) / 2)) * scale
    lead = test["mean_difference"] * (1 if test["greater_is_better"] else -1)
    low, high, rope = lead - reach, lead + reach, test["rope"]
    return low > rope, high < -rope, low >= -rope, high <= rope


def _decide_pair(old: Json) -> Json:
    main, chosen = old["metric"], old["options"]["guarded"]
    guarded = {metric: test for metric, test in old["ttests"] if metric in (main, *chosen)}
    gates, borderline = [], []
    for side, (flag, against) in enumerate(
        [("a_not_worse", "b_better"), ("b_not_worse", "a_better")]
    ):
        failed = [metric for metric, test in guarded.items() if not test[flag]]
        worse = [metric for metric in failed if guarded[metric]["verdict"] == against]
        lost = [[main, name] for name, x in old.get("segments", []) if x["verdict"] == against]
        unproven = [metric for metric in failed if metric not in worse]
        gates.append({"worse": worse, "unproven": unproven, "segments": lost})
        if not (failed or lost):
            borderline += [key for key, test in guarded.items() if not _claims(test, 3)[2 + side]]
    if _claims(guarded[main], 1) != _claims(guarded[main], 3):
        borderline = [main]
    borderline = list(dict.fromkeys(borderline))
    return {"verdict": old["verdict"], "withheld": [], "gates": gates, "borderline": borderline}


def _decide_ranking(good_enough: list[bool], borderline: list[str]) -> Json:
    verdict = "equivalent" if all(good_enough) else "inconclusive"
    verdict = verdict if good_enough else "a_better"
    return {"verdict": verdict, "withheld": [], "gates": [], "borderline": borderline}


def _leaderboard(old: Json, read_array: Callable[[str], Any]) -> Json:
    record, rows, fit_times = old["record"], old["rows"], {}
    if record["fit_times"]:
        means = read_array(record["fit_times"]).mean(axis=1).tolist()
        fit_times = dict(zip(record["names"], means, strict=True))
    for row in rows:
        row |= {"good_enough": row["ttest"]["b_not_worse"], "fit_time": fit_times.get(row["name"])}

    def is_borderline(test: Json) -> bool:
        if test["method"] != "corrected" or not test["scale"]:
            return False
        excess = abs(test["mean_difference"]) - test["rope"]
        not_trailing = stdtr(test["df"], -excess / (test["scale"] * math.sqrt(3)))
        return bool(2 * (len(rows) - 1) * not_trailing >= 1 - test["confidence_level"])

    is_close = any(is_borderline(row["ttest"]) for row in rows if not row["contender"])
    good_enough = [row["good_enough"] for row in rows[1:] if row["contender"]]
    decision = _decide_ranking(good_enough, [old["metric"]] if is_close else [])
    return {"decision": decision, "segments": []}


def _benchmark(old: Json) -> Json:
    rivals = [False for row in old["rows"][1:] if row["contender"]]
    inherited = [found for found in old["diagnostics"] if found["code"] not in OF_BENCHMARKS]
    return {"decision": _decide_ranking(rivals, []), "inherited": inherited, "findings": []}


def _findings(**found: tuple[Any, Json]) -> list[Any]:
    """Keep each code whose first item is true, with its values."""
    return [
        [code, list(map(list, values.items()))]
        for code, (is_found, values) in found.items()
        if is_found
    ]


def _cv_evidence(old: Json) -> Json:
    record = old["record"]
    design, n_groups = record["design"], record["design"]["n_groups"]
    findings = _findings(
        reversed_scorer=(design["reversed_metrics"], {"metrics": design["reversed_metrics"]}),
        imbalanced_accuracy=(design["majority_share"], {"share": design["majority_share"]}),
        duplicate_rows=(design["leaked_share"], {"share": design["leaked_share"]}),
        few_groups=(n_groups, {"n_groups": n_groups, "n_effective": n_groups}),
        shuffled_time=(design["shuffled_time"], {}),
        single_row_folds=(design["unchecked_metrics"], {"metrics": design["unchecked_metrics"]}),
        frozen_step=(design["frozen_search_step"], {}),
        selected_on_same_data=(
            design["halving"] or design["adaptive_search"],
            {"by": "halving" if design["halving"] else "search"},
        ),
    )
    unknown = {"is_search": False, "lack_for_check": "", "time_order": [], "max_blocks": 10}
    of_halves = {"segment_scores": [], "errors": [], "is_sequential": False}
    return {
        "record": record
        | {
            "design": design | unknown,
            "halves": record["halves"] and record["halves"] | of_halves,
            "run": record["run"] and record["run"] | {"pos_label": None},
            "segments": [],
            "segment_scores": [],
            "scorer_names": record["run"]["scorer_names"] if record["run"] else [],
            "findings": findings,
        },
        "tests": old["tests"],
        "picked_from": old.get("picked_from", 0),
        "fscore_test": old.get("fscore_test"),
    }


def _holdout_evidence(old: Json) -> Json:
    evidence: Json = old["evidence"]
    found, metrics = evidence["findings"], dict(evidence["metrics"])
    for metric in metrics.values():
        for estimate in filter(None, [metric["whole"], *metric["segments"]]):
            estimate |= {"effective_n": estimate["n_carrying"], "rows_scale": estimate["scale"]}
            estimate |= {"deviations": [0, 0], "widened_by": None, "design_effects": []}
    sample, guarded = evidence["sample"], [old["metric"], *old["options"]["guarded"]]
    autocorrelation = max(metrics[metric]["whole"]["autocorrelation"] for metric in guarded)
    is_serial = autocorrelation > 3 / math.sqrt(sample["n_groups"] or sample["n_rows"])
    of_labels = [name for name, metric in metrics.items() if metric["uses_predict"]]
    mismatched = any(found["mismatched_scores"] + found["mismatched_labels"])
    findings = _findings(
        reversed_scorer=(found["reversed_metrics"], {"metrics": found["reversed_metrics"]}),
        imbalanced_accuracy=(found["majority_share"], {"share": found["majority_share"]}),
        identical_predictions=(found["identical"], {}),
        serial_dependence=(
            is_serial and not sample["time_ordered"],
            {"autocorrelation": autocorrelation, "is_widened": False},
        ),
        worse_than_chance=(
            mismatched and not found["seem_recoded"],
            {
                "by_scores": found["mismatched_scores"],
                "by_labels": found["mismatched_labels"],
                "from_estimators": found["from_estimators"],
                "label_metrics": of_labels,
            },
        ),
        stray_labels=(
            found["stray_labels"],
            {
                "labels": found["stray_labels"],
                "n_rows": found["n_stray_rows"],
                "seem_recoded": found["seem_recoded"],
                "bootstrapped": [x for x in of_labels if metrics[x]["method"] == "bootstrap"],
            },
        ),
    )
    return evidence | {
        "origin": old["origin"] | {"n_runs": [1, 1], "n_missing": []},
        "sample": sample | {"ids": []},
        "findings": findings,
        "label_estimates": evidence["label_posteriors"],
    }
