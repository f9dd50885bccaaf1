"""Train/test splits: drawn once, checked, grouped into repeats and stored compactly.

`draw_splits` turns whatever the user gave as ``cv`` into `Splits`, which every model then shares
and the record keeps. Experiments, racing searches and `compare_search` all call it. A repeat is a
run of consecutive splits that test no row twice, such as the folds of one k-fold partition.
"""

import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeAlias, overload

import numpy as np
from scipy import sparse

from .._input.estimators import in_words, seeded_clone
from .._input.labels import Encoded, code_type
from .._input.validation import check_int
from .._storage.codecs import Numbers, Size
from .._storage.layout import Count
from .._text import counted
from .._typing import Array
from .._warnings import collected_warnings

# All the splits are held in memory, so a splitter that gives more, as LeavePOut soon does, is
# refused. The value is a judgement.
MAX_SPLITS = 100_000
# What cv=None and n_repeats=None stand for. Five folds are scikit-learn's default too, and most of
# the error rates in docs/trust.md were measured on five repeats of them.
DEFAULT_N_FOLDS, DEFAULT_N_REPEATS = 5, 5
# `deal_groups` joins the groups into at most this many bundles, or this many for each fold if that
# is more. Both are judgements: enough to balance the folds, and few enough to loop over.
N_BUNDLES, BUNDLES_PER_FOLD = 500, 20

Pairs: TypeAlias = Sequence[tuple[Array, Array]]  # of training and test rows

# One side of a split: a bit for each row in uint8, or else its positions in their given order.
Packed: TypeAlias = Annotated[Array, Numbers("u", ...)]


@dataclass(frozen=True, eq=False, repr=False)
class Splits(Sequence[tuple[Array, Array]]):
    """A sequence of (train, test) row positions.

    The sides are kept packed, mostly at one bit a row, and are unpacked on each access.
    """

    n_rows: Annotated[int, Size("rows")]
    packed: tuple[tuple[Packed, Packed], ...]
    repeat_of: tuple[int, ...]  # each split's repeat
    n_folds: Count | None  # known when every repeat is a partition into as many folds
    test_train_ratio: float
    kept: tuple[int, ...]  # each split's position among those that cv gave
    n_dropped_repeats: int  # those that copied earlier splits, wholly or in part
    description: str  # how they were drawn, in the words of the report

    @overload
    def __getitem__(self, index: int) -> tuple[Array, Array]: ...
    @overload
    def __getitem__(self, index: slice) -> list[tuple[Array, Array]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        train, test = self.packed[index]
        return unpack(train), unpack(test)

    def __len__(self) -> int:
        return len(self.packed)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'split')} of {counted(self.n_rows, 'row')}>"

    @property
    def n_repeats(self) -> int:
        return self.repeat_of[-1] + 1

    def first(self, n_repeats: int) -> "Splits":
        """Return what a plan of only so many repeats of folds would have drawn."""
        if self.n_folds is None or n_repeats == self.n_repeats:
            return self
        end = n_repeats * self.n_folds
        return replace(
            self,
            packed=self.packed[:end],
            repeat_of=self.repeat_of[:end],
            kept=self.kept[:end],
            # Only the copies that came before the last split that is kept would have been met.
            n_dropped_repeats=(self.kept[end - 1] + 1 - end) // self.n_folds,
        )

    def tests(self) -> Iterator[Array]:
        """Yield each split's test rows, without unpacking its training rows."""
        return (unpack(test) for _, test in self.packed)

    def tested(self) -> Array:
        """Flag the rows that each repeat tested, shaped (n_repeats, n_rows)."""
        tested = np.full((self.n_repeats, self.n_rows), self.n_folds is not None)
        if self.n_folds is None:
            for repeat, test in zip(self.repeat_of, self.tests(), strict=True):
                tested[repeat, test] = True
        return tested

    def _is_consistent(self) -> bool:
        """Tell whether loaded splits fit their rows, and number their repeats in order."""

        def fits(side: Array) -> bool:
            if side.dtype == np.uint8:
                return side.shape == ((self.n_rows + 7) // 8,)
            return side.ndim == 1 and bool(side.max() < self.n_rows)

        return (
            len(self.packed) == len(self.repeat_of) == len(self.kept) > 0
            and set(np.diff([0, *self.repeat_of]).tolist()) <= {0, 1}
            and all(fits(side) for pair in self.packed for side in pair)
        )


def unpack(packed: Array) -> Array:
    """Return the row positions of one packed side of a split."""
    if packed.dtype == np.uint8:
        return np.flatnonzero(np.unpackbits(packed).view(bool))
    return packed.astype(np.intp)


class _Side(NamedTuple):
    """The training rows or the test rows of one split, while it is being checked."""

    mask: Array
    size: int
    packed: Array


class _Split(NamedTuple):
    """A checked split, with its sides packed."""

    identity: bytes  # equal for two splits with the same sets of training and of test rows
    position: int  # among the splits that cv gave
    n_train: int
    n_test: int
    train: Array
    test: Array


def _read_side(rows: Any, n_rows: int, where: str) -> _Side:
    """Check and pack row positions or a boolean mask. `where` names them in an error."""
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.shape == (n_rows,) and rows.any():
        return _Side(rows, int(np.count_nonzero(rows)), np.packbits(rows))
    if rows.size == 0 or rows.ndim != 1 or rows.dtype.kind not in "iu":
        raise ValueError(f"{where} must be a non-empty list of integer row positions.")
    if rows.min() < 0 or rows.max() >= n_rows:
        raise ValueError(f"{where} must be positions from 0 to {n_rows - 1}, not index labels.")
    mask = np.zeros(n_rows, bool)
    mask[rows] = True
    # A bit a row does for sorted positions; any other order may change the fit, and is kept.
    is_sorted = (rows[1:] > rows[:-1]).all()
    return _Side(mask, len(rows), np.packbits(mask) if is_sorted else rows.astype(np.uint32))


def derive_seeds(seed: int, count: int, *, for_halves: bool = False) -> list[int]:
    """Return `count` seeds: that of the splits, then one for the fits on each.

    A longer list begins with the shorter one. The halves have a stream of their own, so that they
    never change the main splits or their fits.
    """
    sequence = np.random.SeedSequence(seed, spawn_key=(1,) if for_halves else ())
    # Shifted down to leave room for an estimator's several parts within 31 bits.
    seeds: list[int] = (sequence.generate_state(count) >> 2).tolist()
    return seeds


def is_number_of_folds(cv: Any) -> bool:
    """Tell whether `cv` leaves the drawing of the folds to us. None means the default number."""
    return cv is None or isinstance(cv, numbers.Integral)


def draw_splits(
    cv: Any,
    *,
    n_repeats: int | None,
    n_rows: int,
    X: Any,
    y: Any,
    classes: Array | None,
    groups: Encoded | None,
    split_params: Mapping[str, Any],
    seed: int,
) -> Splits:
    """Turn any `cv` into splits. `classes` holds the codes to stratify on, if any."""
    if is_number_of_folds(cv):
        n_folds = check_int("cv", DEFAULT_N_FOLDS if cv is None else cv, 2, MAX_SPLITS)
        n_repeats = DEFAULT_N_REPEATS if n_repeats is None else n_repeats
        n_repeats = check_int("n_repeats", n_repeats, 1, MAX_SPLITS // n_folds)
        codes = groups.codes if groups else None
        folds = repeated_folds(n_rows, n_folds, n_repeats, classes, codes, seed)
        description = "shuffled" if classes is None else "shuffled and stratified by class"
        return collect_splits(n_rows, groups, folds, description)
    if n_repeats is not None:
        raise ValueError(
            "n_repeats applies only when cv is a number of folds. Leave it out, and use a "
            "splitter that repeats, such as RepeatedStratifiedKFold."
        )
    return split_with(cv, X, y, split_params, seed, partial(collect_splits, n_rows, groups))


def split_with(
    cv: Any,
    X: Any,
    y: Any,
    split_params: Mapping[str, Any],
    seed: int,
    collect: Callable[[Iterable[Any], str], Splits],
) -> Splits:
    """Run a splitter or an iterable of splits, and return what `collect` makes of them.

    `collect` gets the (train, test) pairs, and a phrase that says where they came from. A splitter
    with no seed is cloned and given `seed`.
    """
    if hasattr(cv, "split") and not isinstance(cv, str | type):
        if is_from_sklearn(cv) and (count := cv.get_n_splits(X, y, **split_params)) > MAX_SPLITS:
            raise ValueError(f"cv gives {count:,} splits, and the limit is {MAX_SPLITS:,}.")
        # A group on both sides is refused later, which says more than this warning.
        with collected_warnings([], message="The groups parameter is ignored"):
            return collect(seeded_clone(cv, seed).split(X, y, **split_params), describe(cv))
    if isinstance(cv, Iterable) and not isinstance(cv, str):
        return collect(cv, "given by the user")
    raise TypeError(
        f"cv must be a number of folds, a splitter instance or an iterable of "
        f"(train, test) positions; got {cv!r}."
    )


def is_from_sklearn(cv: Any) -> bool:
    return type(cv).__module__.startswith("sklearn.")


def describe(splitter: Any) -> str:
    return f"drawn by {in_words(splitter)}"


def collect_splits(
    n_rows: int, groups: Encoded | None, pairs: Iterable[Any], description: str
) -> Splits:
    """Check and pack the splits, group them into repeats, and drop any copies.

    A new repeat starts at the first split that tests a row which the current repeat has tested.
    Copies are dropped because they would count as fresh evidence.
    """
    repeats: list[list[_Split]] = []
    # Every row starts as tested, so that the first split opens a repeat.
    tested = np.ones(n_rows, bool)
    complementary = True
    for number, (train_rows, test_rows) in enumerate(pairs):
        if number == MAX_SPLITS:
            raise ValueError(f"cv gives more splits than the limit of {MAX_SPLITS:,}.")
        train = _read_side(train_rows, n_rows, f"The training rows of split {number}")
        test = _read_side(test_rows, n_rows, f"The test rows of split {number}")
        _check_apart(train, test, groups, number)
        if (tested & test.mask).any():
            repeats.append([])
            tested[:] = False
        tested |= test.mask
        complementary &= bool((train.mask | test.mask).all())
        identity = np.packbits([train.mask, test.mask]).tobytes()
        repeats[-1].append(
            _Split(identity, number, train.size, test.size, train.packed, test.packed)
        )

    kept, n_dropped_repeats = _without_copies(repeats, n_rows)
    if (n_splits := sum(map(len, kept))) < 2:
        raise ValueError(
            f"cv gives {counted(n_splits, 'distinct split')}, and the test needs at least two. "
            "For one held-out set, use compare_fitted; a generator works only once."
        )
    splits = (split for repeat in kept for split in repeat)
    _, positions, n_train, n_test, trains, tests = zip(*splits, strict=True)
    # The splits are folds if each trains on all its other rows, and each repeat tests every row.
    is_partition = complementary and sum(n_test) == len(kept) * n_rows
    return Splits(
        n_rows=n_rows,
        packed=tuple(zip(trains, tests, strict=True)),
        repeat_of=tuple(number for number, repeat in enumerate(kept) for _ in repeat),
        n_folds=len(kept[0]) if is_partition and len(set(map(len, kept))) == 1 else None,
        test_train_ratio=sum(n_test) / sum(n_train),
        kept=positions,
        n_dropped_repeats=n_dropped_repeats,
        description=description,
    )


def _without_copies(repeats: list[list[_Split]], n_rows: int) -> tuple[list[list[_Split]], int]:
    """Return the repeats without their copied splits, and the number of repeats that lost any.

    A repeat that tests every row is dropped or kept whole. Any other loses just those splits that
    came before.
    """
    kept, n_copies = [], 0
    partitions: set[frozenset[bytes]] = set()
    seen: set[bytes] = set()
    for repeat in repeats:
        identities = frozenset(split.identity for split in repeat)
        if sum(split.n_test for split in repeat) == n_rows:
            # Different partitions may share a fold by chance, and stay whole.
            fresh = [] if identities in partitions else repeat
            partitions.add(identities)
        else:
            fresh = [split for split in repeat if split.identity not in seen]
        seen |= identities
        n_copies += len(fresh) < len(repeat)
        kept.append(fresh)
    return list(filter(None, kept)), n_copies


def _check_apart(train: _Side, test: _Side, groups: Encoded | None, number: int) -> None:
    """Refuse a split that has a row or a group on both sides, or that tests a row twice."""
    if (train.mask & test.mask).any():
        raise ValueError(f"Split {number} tests on rows that it also trains on.")
    if np.count_nonzero(test.mask) < test.size:
        raise ValueError(f"Split {number} lists a test row twice.")
    if groups:
        trained = np.zeros(len(groups.values), bool)
        trained[groups.codes[train.mask]] = True
        tested = groups.codes[test.mask]
        if len(shared := tested[trained[tested]]):
            advice = (
                "Give cv a number of folds, or a splitter that keeps groups whole, such as "
                "GroupKFold."
            )
            # Training rows that all precede the test rows suggest a backtest of several series.
            if np.flatnonzero(train.mask)[-1] < test.mask.argmax():
                advice = (
                    "For a backtest, leave groups out and pass each row's date to ModelComparator "
                    "or compare_estimators as times=; the series of a panel can be segments=."
                )
            raise ValueError(
                f"Split {number} puts group {groups.values[shared[0]]!r} on both sides. {advice}"
            )


def repeated_folds(
    n_rows: int,
    n_folds: int,
    n_repeats: int,
    classes: Array | None,
    groups: Array | None,
    seed: int,
) -> Iterator[tuple[Array, Array]]:
    """Yield the (train, test) masks of repeated, shuffled folds.

    They are stratified by `classes` and keep `groups` whole. Each of those holds an integer code
    for each row, or is None.
    """
    if groups is not None and n_folds > int(groups.max()) + 1:
        raise ValueError(
            f"cv={n_folds} needs at least {n_folds} groups; there are {int(groups.max()) + 1}."
        )
    if n_folds > n_rows:
        raise ValueError(f"cv={n_folds} needs at least {n_folds} rows; got n_samples={n_rows}.")
    if classes is None:
        classes = np.zeros(n_rows, np.uint8)
    elif np.bincount(classes).max() < n_folds:
        raise ValueError(
            f"Every class in y has fewer rows than the {n_folds} folds. Was a column of ids or "
            "measurements passed as labels? If not, lower cv."
        )
    rng = np.random.default_rng(seed)
    for _ in range(n_repeats):
        if groups is None:
            folds = deal_rows(classes, n_folds, rng)
        else:
            folds = deal_groups(classes, groups, n_folds, rng)
        for fold in range(n_folds):
            yield folds != fold, folds == fold


def deal_rows(classes: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """Return each row's fold: shuffle the rows, sort them by class, and deal them out in turn.

    The folds' sizes then differ by at most one row, in all and within each class.
    """
    shuffled = rng.permutation(len(classes))
    by_class = shuffled.take(np.argsort(classes.take(shuffled), kind="stable"))
    folds = np.empty(len(classes), code_type(n_folds))
    folds.put(by_class, np.arange(n_folds))  # which starts over when the folds run out
    return folds


def deal_groups(classes: Array, groups: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """Return each row's fold, with the groups whole and the classes about balanced.

    Each group, in random order, goes to the fold that most lacks what it holds.
    StratifiedGroupKFold would not do: it takes groups by size and shuffles only ties, so that its
    repeats are often one partition.
    """
    # Thousands of groups are first joined into random bundles, which bounds the loop below.
    bundle_of_group = rng.permutation(int(groups.max()) + 1) % max(
        N_BUNDLES, BUNDLES_PER_FOLD * n_folds
    )
    bundles = bundle_of_group[groups]
    contents = sparse.coo_array((np.ones(len(bundles)), (bundles, classes))).toarray()
    # Each bundle's share of every class, and its share of all the rows. That last column is scaled
    # so that a fold's size weighs as much as all the classes together.
    shares = np.column_stack(
        [
            contents / contents.sum(axis=0),
            contents.sum(axis=1) / len(bundles) * contents.shape[1] ** 0.5,
        ]
    )
    held = np.zeros((n_folds, shares.shape[1]))
    fold_of_bundle = np.empty(len(shares), code_type(n_folds))
    for bundle, share in enumerate(shares):
        # The sum of the folds' squared shares grows least in the fold whose dot product with the
        # bundle is least. That of an empty fold is 0, so no fold stays empty.
        fold_of_bundle[bundle] = fold = np.argmin(held @ share)
        held[fold] += share
    folds: Array = fold_of_bundle[bundles]
    return folds
