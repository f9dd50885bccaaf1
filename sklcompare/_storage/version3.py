"""Format version 3, rewritten as version 4. This is frozen, and knows no class of the package.

Version 4 names each key after its field, keeps a pair's leaderboard among its findings, lists
the metrics that no gate reads, and gives a benchmark the options of every other result.
"""

from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]


def upgrade(header: Json) -> Json:
    """Change the header in place, and return it."""
    kind, result = header["kind"], header["result"]
    if kind == "benchmark":
        result["options"] = _benchmark_options(result)
        return header
    evidence, options = result["evidence"], result["options"]
    is_cross_validated = kind in ("comparison", "leaderboard")
    if is_cross_validated:
        _upgrade_cross_validation(evidence)
    if options["chosen"] is not None:  # the gate did not read what a rope dict left out
        metrics = dict(evidence["record"]["scores"] if is_cross_validated else evidence["metrics"])
        options["reported"] = [
            x for x in metrics if x not in (result["metric"], *options["chosen"])
        ]
    return header


def _benchmark_options(result: Json) -> Json:
    old = result["options"]
    return {
        "rope": old["rope"],
        "chosen": None,
        "relative_rope": old["relative"],
        "confidence_level": old["confidence_level"],
        "alternative": "two-sided",
        "losses": [] if old["greater_is_better"] else [result["table"]["metric"]],
        "accept": result["accept"],
    }


def _upgrade_cross_validation(evidence: Json) -> None:
    record = evidence["record"]
    record["design"]["why_no_half_samples"] = record["design"]["lack_for_check"]
    for splits in filter(None, [record["splits"], record["halves"] and record["halves"]["splits"]]):
        splits |= {"packed": splits["sides"], "kept": splits["positions"]}
    if (n_models := evidence["picked_from"]) > 2:
        findings = dict(record["findings"])
        picked = findings.get("selected_on_same_data", [["by", "leaderboard"]])
        findings["selected_on_same_data"] = [*picked, ["n_models", n_models]]
        record["findings"] = list(map(list, findings.items()))
