"""The comparisons of a leaderboard's rows with its baseline, made when they are first read."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from .._text import counted
from .pair import Pair


class Comparisons(Mapping[str, Pair]):
    """A read-only dict of comparisons by name. A search may have thousands that nobody reads."""

    def __init__(self, names: Sequence[str], compare: Callable[[str], Pair]) -> None:
        self._pairs: dict[str, Pair | None] = dict.fromkeys(names)
        self._compare = compare

    def __getitem__(self, name: str) -> Pair:
        if (pair := self._pairs[name]) is None:
            pair = self._pairs[name] = self._compare(name)
        return pair

    def __contains__(self, name: object) -> bool:
        return name in self._pairs

    def __iter__(self) -> Iterator[str]:
        return iter(self._pairs)

    def __len__(self) -> int:
        return len(self._pairs)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'comparison')} with the baseline, by name>"
