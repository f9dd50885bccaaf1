"""P-values from the swaps themselves: all of them, or a random sample.

`permutation` comes here for the p-values that have no closed form. An *outcome* says how many units
of each cell of `Swaps` go to A, and one set of outcomes serves every label and the average. These
are the last two cases under "The F-score permutation test" in docs/methods.md.
"""

import math
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from .._typing import Array
from .counts import Counts, FScores
from .exact import fair_binomial_masses, tabulate_differences
from .swaps import Chunks, Swaps, plan_chunks

# Under this many multiply-adds (some 30 ms), starting workers costs more than it saves.
MIN_PARALLEL_WORK = 2e8
SCORING_WORK = 20  # a rough guess at the multiply-adds that scoring takes, for each count

# A batch of outcomes holds about so many counts, within these bounds on its length. They are
# judgements. Each batch has its own random stream, so changing them changes seeded p-values.
COUNTS_PER_BATCH = 2**18
MIN_BATCH_SIZE, MAX_BATCH_SIZE = 16, 512
BATCHES_PER_STEP = 8  # an enumeration judges so many batches at once; a judgement


@dataclass(frozen=True)
class Judge:
    """Tells which outcomes of the swaps are at least as extreme as the observed one."""

    scores: FScores
    least: Array  # A's counts when no unit goes to it
    total: Array  # A's and B's counts together, which swaps preserve
    thresholds: Array
    two_sided: bool

    @classmethod
    def build(
        cls, scores: FScores, counts: Counts, swaps: Swaps, thresholds: Array, two_sided: bool
    ) -> "Judge":
        total = (counts.a + counts.b)[..., np.newaxis].astype(float)
        # An effect is what A gains and B loses, so A has half of the total, less half of all
        # effects.
        least = (total - swaps.total().reshape(total.shape)) / 2
        return cls(scores, least, total, thresholds[:, np.newaxis], two_sided)

    @property
    def batch_size(self) -> int:
        """The outcomes to judge at once. It never depends on n_jobs, so results do not."""
        return min(MAX_BATCH_SIZE, max(MIN_BATCH_SIZE, COUNTS_PER_BATCH // self.total.size))

    def zeros(self, n_outcomes: int) -> Array:
        """Return an array in which to add up what `is_extreme` takes."""
        return np.zeros((self.total.size, n_outcomes))

    def is_extreme(self, moved_to_a: Array) -> Array:
        """Flag the extreme outcomes, with a row for each label and then one for any average.

        `moved_to_a` holds the summed effects of the units that go to A, with shape (2 * n_labels,
        n_outcomes).
        """
        counts_a = self.least + moved_to_a.reshape(*self.least.shape[:2], -1)
        differences = self.scores.of(counts_a) - self.scores.of(self.total - counts_a)
        return self._exceed(differences, self.thresholds)

    def _exceed(self, differences: Array, thresholds: Array) -> Array:
        extreme: Array = (abs(differences) if self.two_sided else differences) >= thresholds
        return extreme


@dataclass(frozen=True)
class TableJudge(Judge):
    """Judges only the macro or weighted average, and looks its terms up instead of scoring them.

    That is several times as quick, where there are many labels with few rows each.
    """

    terms: Array
    starts: Array  # each label's place in `terms` when no unit goes to A
    strides: Array

    @classmethod
    def replacing(cls, judge: Judge, counts: Counts) -> "TableJudge":
        terms, starts, strides = tabulate_differences(counts, judge.scores)
        true, false = judge.least[..., 0] - counts.shared
        starts = starts + strides * true + false
        starts, strides = (x.astype(np.int32)[:, np.newaxis] for x in (starts, strides))
        return cls(**vars(judge), terms=terms, starts=starts, strides=strides)

    def zeros(self, n_outcomes: int) -> Array:
        return np.zeros((self.total.size, n_outcomes), np.int32)

    def is_extreme(self, moved_to_a: Array) -> Array:
        """Flag the outcomes that are extreme for the average, as one row."""
        true, false = np.split(moved_to_a, 2)
        differences = self.terms.take(self.starts + self.strides * true + false).sum(axis=0)
        return self._exceed(differences, self.thresholds[-1:])


def count_outcomes(swaps: Swaps) -> float:
    """Return how many outcomes an enumeration would visit."""
    bits = np.log2(swaps.sizes + 1).sum() if swaps.weights is None else len(swaps.weights)
    return round(2.0 ** float(bits)) if bits < 64 else math.inf


def enumerate_pvalues(swaps: Swaps, judge: Judge) -> Array:
    """Return exact p-values, by adding up the probabilities of all the extreme outcomes."""
    swaps = swaps.unweighted()
    masses = [fair_binomial_masses(size) for size in swaps.sizes.tolist()]
    effects = swaps.effects.T.astype(float)
    n_outcomes, step = int(count_outcomes(swaps)), BATCHES_PER_STEP * judge.batch_size
    pvalues = np.zeros(len(judge.thresholds))
    for start in range(0, n_outcomes, step):
        amounts = np.unravel_index(np.arange(start, min(start + step, n_outcomes)), swaps.sizes + 1)
        chance = np.prod([mass[x] for mass, x in zip(masses, amounts, strict=True)], axis=0)
        pvalues += (judge.is_extreme(effects @ np.array(amounts, float)) * chance).sum(axis=1)
    return pvalues


def sample_pvalues(
    swaps: Swaps, judge: Judge, n_resamples: int, seed: tuple[int, int], n_jobs: int | None
) -> Array:
    """Return p-values from `n_resamples` random outcomes, which are the same for any `n_jobs`."""
    chunks = plan_chunks(swaps, judge.batch_size)
    batches = range(-(-n_resamples // judge.batch_size))
    work = n_resamples * (
        sum(chunk.effects.nnz for chunk in chunks) + SCORING_WORK * judge.total.size
    )
    n_tasks = 1 if work < MIN_PARALLEL_WORK else min(effective_n_jobs(n_jobs), len(batches))
    if n_tasks == 1:
        hits = _count_hits(chunks, judge, n_resamples, seed, batches)
    else:
        # numpy and scipy release the GIL here, and threads need no copy of the chunks.
        hits = np.add.reduce(
            Parallel(n_tasks, prefer="threads")(
                delayed(_count_hits)(chunks, judge, n_resamples, seed, batches[task::n_tasks])
                for task in range(n_tasks)
            )
        )
    # The observed outcome counts as one more draw, which keeps the test valid and p above 0.
    pvalues: Array = (hits + 1) / (n_resamples + 1)
    return pvalues


def _count_hits(
    chunks: Chunks, judge: Judge, n_resamples: int, seed: tuple[int, int], batches: range
) -> Array:
    """Draw these batches of outcomes, and count the extreme ones for each test that is judged."""
    entropy, repeat = seed
    hits: Array = np.zeros(1, np.int64)
    for batch in batches:
        # A stream of its own makes a batch the same whichever worker draws it.
        sequence = np.random.SeedSequence(entropy, spawn_key=(repeat, batch))
        rng = np.random.Generator(np.random.SFC64(sequence))
        n_draws = min(judge.batch_size, n_resamples - batch * judge.batch_size)
        moved_to_a = judge.zeros(n_draws)
        for chunk in chunks:
            moved_to_a += chunk.moved_to_a(rng, n_draws)
        hits = hits + np.count_nonzero(judge.is_extreme(moved_to_a), axis=1)
    return hits
