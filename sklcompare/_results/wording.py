"""What the report of every result says: its headline, its diagnostics and its software.

The reports of pairs, leaderboards and benchmarks are all built with these, so a withheld answer
reads the same in each.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from .._decision.diagnostics import causes_of
from .._report.blocks import Block, Headline, Paragraph, Remarks
from .._text import listed, printable

if TYPE_CHECKING:
    from .result import Answer, Result

# How a methods paragraph introduces the word that the rest of a report uses.
MARGIN = "a margin (a region of practical equivalence; Benavoli et al. 2017)"
MAX_KEY = 400  # characters of the name that a letter stands for; a judgement


def headline(result: Result, text: str, detail: str) -> list[Block]:
    """Open a report with its answer or, if that is withheld, with why and what to do."""
    codes = result.decision.withheld
    if not codes:
        return [Headline(text, detail)]
    return [
        Headline(f"No verdict: {causes_of(codes)}.", ""),
        Remarks("Warning", [found.message for found in result.diagnostics if found.code in codes]),
        Paragraph(_how_to_accept(result)),
    ]


def why_withheld(result: Result) -> str:
    """Say why the answer is withheld, for an error's message."""
    codes = result.decision.withheld
    messages = [found.message for found in result.diagnostics if found.code in codes]
    return " ".join([f"The answer is withheld: {causes_of(codes)}.", *messages])


def withheld_sentence(result: Result, call: str = "retest") -> str:
    """Say why the answer is withheld and how to accept it in `call`, for an error's message."""
    return f"{why_withheld(result)} {_how_to_accept(result, call)}"


def _how_to_accept(result: Result, call: str = "retest") -> str:
    # A new `accept` replaces the old one, so the codes that were accepted before are listed too.
    codes = sorted({found.code for found in result.diagnostics if found.unsafe})
    return f"If the cause is harmless, {call}(accept={codes}) gives the answer."


def _without_advice(result: Result, code: str) -> list[str]:
    """Return what the diagnostics with this code found. Their advice follows the last semicolon."""
    messages = [found.message for found in result.diagnostics if found.code == code]
    return [f"{message.rpartition(';')[0]}." for message in messages]


def rare_labels(result: Result) -> list[str]:
    """Say which labels leave a held-out answer undecided."""
    return _without_advice(result, "rare_label")


def doubts(result: Result) -> list[str]:
    """Say, for a paper, what was withheld or accepted, and whether the models were picked."""
    withheld = result.decision.withheld
    unsafe = dict.fromkeys(found.code for found in result.diagnostics if found.unsafe)
    sentences = [f"No verdict is given, because {causes_of(withheld)}."] if withheld else []
    if accepted := [code for code in unsafe if code not in withheld]:
        sentences.append(f"We overrode a warning that {causes_of(accepted)}.")
    return [*sentences, *_without_advice(result, "selected_on_same_data")]


def key(result: Answer) -> list[str]:
    """Say which models the letters stand for, if the report calls them by letters."""
    pairs = zip(result.called, result.evidence.shown_names, strict=True)
    return [f"{x} is {printable(name, MAX_KEY)}." for x, name in pairs if x != name]


def notes(result: Result) -> list[Block]:
    """Return the diagnostics that withhold nothing: the accepted ones, and then the notes."""
    others = [found for found in result.diagnostics if found.code not in result.decision.withheld]
    accepted = [f"{found.message} [{found.code}]" for found in others if found.unsafe]
    plain = [found.message for found in others if not found.unsafe]
    return [Remarks("Accepted", accepted), Remarks("Note", plain)]


def software(versions: Mapping[str, str]) -> str:
    return f"We used {listed([f'{name} {version}' for name, version in versions.items()])}."
