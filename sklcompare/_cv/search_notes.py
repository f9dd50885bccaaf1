"""What a record keeps of the search behind it, beyond the scores of the ranked candidates.

`compare_search` fills it in, and `search_wording` words it. It is saved as it stands.
"""

from dataclasses import dataclass, field
from typing import Annotated

from .._storage.codecs import Numbers
from .._storage.layout import Count
from .._typing import Array


@dataclass(frozen=True, kw_only=True)
class Rerun:
    """What `compare_estimators` must be given, to score candidates as their search did."""

    scorers: dict[str, str]  # the name of each metric's scorer, or "" for a function
    is_one_scorer: bool  # and not a list or a dict of them
    has_groups: bool
    has_times: bool
    keeps_cv: bool  # whether shuffled folds could not stand in for the search's splitter


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchNotes:
    """The search, or the several, that a leaderboard's rows are the candidates of."""

    n_searches: Count = 1
    rerun: Rerun | None = None  # None for saved results, which hold no estimators
    # The scores of the candidates that a race dropped, with NaN for the splits that were not run.
    dropped: dict[str, Annotated[Array, Numbers("f", "dropped", "splits")]] = field(
        default_factory=dict
    )

    @property
    def n_dropped(self) -> int:
        return max(map(len, self.dropped.values()), default=0)
