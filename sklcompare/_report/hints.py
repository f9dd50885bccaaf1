"""Hints on which Python call to make next, which only whoever runs the code can use.

A terminal, a notebook and Markdown show a hint where it arises. A page folds the hints away, and a
paper leaves them out. A hint is a sentence, or the clauses at the end of one, that names a call or
an argument. It is found in the text, since the messages of diagnostics are saved as text.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from .blocks import Block, Folded, Paragraph, Remarks, Table

# The names of calls and arguments are spelled out, since a model's name may look like code too.
CODE = re.compile(
    r"\b(?:to_frame|to_latex|to_dict|rows_needed|retest|plot)\("
    r"|\b(?:rope dict|as rope|set scoring|ModelComparator|RacingGridSearchCV)\b"
    r"|\b(?:compare|rank)_(?:estimators|fitted|predictions|per_example|search)\b"
    r"|\b(?:ttest_method|make_scorer|greater_is_better|n_repeats|adaptive_repeats|TimeSeriesSplit)\b"
    r"|\b(?:confidence_level|missing|relative)="
    r"|\b(?:[Pp]ass|[Gg]ive|[Ss]et|[Uu]se|[Tt]ry) (?:\S+ ){0,4}(?:\w+=|groups\b)"
)


def without_hints(blocks: Iterable[Block]) -> list[Block]:
    return [_split_block(block)[0] for block in blocks]


def with_hints_folded(blocks: Iterable[Block]) -> list[Block]:
    """Return the blocks with their hints moved to a last section, which opens on request."""
    # Abridging a table adds a hint of its own.
    split = [_split_block(x.abridged() if isinstance(x, Table) else x) for x in blocks]
    kept = [block for block, _ in split]
    hints = list(dict.fromkeys(hint for _, found in split for hint in found))
    return [*kept, Folded("Next steps in Python", "", hints)] if hints else kept


def _split_block(block: Block) -> tuple[Block, list[str]]:
    """Return a block without its hints, and the sentences that held them."""
    match block:
        case Paragraph(text):
            text, hints = _split(text)
            return Paragraph(text), hints
        case Table():
            note, hints = _split(block.note)
            return replace(block, note=note), hints
        case Remarks(label, texts):
            split = [_split(text, keep_first=True) for text in texts]
            hints = [hint for _, found in split for hint in found]
            return Remarks(label, [text for text, _ in split]), hints
    return block, []


def _split(text: str, *, keep_first: bool = False) -> tuple[str, list[str]]:
    """Return a text without its hints, and the sentences that held them.

    With `keep_first`, the first clause stays whatever it names: it is what a diagnostic found.
    """
    kept, hints = [], []
    for place, sentence in enumerate(re.split(r"(?<=\.) ", text)):
        clauses = sentence.split("; ")
        searched = range(keep_first and place == 0, len(clauses))
        start = next((x for x in searched if CODE.search(clauses[x])), None)
        if start is None:
            kept.append(sentence)
            continue
        hints.append(sentence)
        if start:
            kept.append(f"{'; '.join(clauses[:start])}.")
    return " ".join(kept), hints
