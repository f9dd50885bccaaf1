"""What the studies read from a result. They measure the tests, so they accept every diagnostic."""

from sklcompare._decision.catalogue import unsafe_codes

# Accepting this one would vouch that models with equal outputs are the same, which changes a test.
EVERY_CODE = tuple(code for code in unsafe_codes() if code != "identical_predictions")


def has_winner(result):
    return result.verdict in ("a_better", "b_better")


def would_be_withheld(result):
    return any(diagnostic.unsafe for diagnostic in result.diagnostics)


def among_segments(result):
    """Where the models are equal in every segment, any winner closes a gate for nothing."""
    verdicts = {part.verdict for part in result.segments.values()}
    return {
        "any_segment": bool(verdicts & {"a_better", "b_better"}),
        "closed_to_a": "b_better" in verdicts,
        "closed_to_b": "a_better" in verdicts,
    }


def is_contender(board, name):
    return name in [row.name for row in board.contenders]
