"""P-values from the swaps themselves: all of them, or a random sample."""

import math
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from .._typing import Array
from .counts import Counts, FScores
from .exact import fair_binomial_masses
from .swaps import Blocks, Swaps, plan_blocks

# Under this many multiply-adds (some 30 ms), starting workers costs more than it saves.
MIN_PARALLEL_WORK = 2e8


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
        least = (total - swaps.total().reshape(total.shape)) / 2
        return cls(scores, least, total, thresholds[:, np.newaxis], two_sided)

    @property
    def batch_size(self) -> int:
        """The outcomes to judge at once. It never depends on n_jobs, so results do not."""
        return min(512, max(16, 2**18 // self.total.size))

    def is_extreme(self, moved_to_a: Array) -> Array:
        counts_a = self.least + moved_to_a.reshape(*self.least.shape[:2], -1)
        differences = self.scores.of(counts_a) - self.scores.of(self.total - counts_a)
        extreme: Array = (abs(differences) if self.two_sided else differences) >= self.thresholds
        return extreme


def count_outcomes(swaps: Swaps) -> float:
    """Return how many outcomes an enumeration would visit."""
    bits = np.log2(swaps.sizes + 1).sum() if swaps.weights is None else len(swaps.weights)
    return round(2.0 ** float(bits)) if bits < 64 else math.inf


def enumerate_pvalues(swaps: Swaps, judge: Judge) -> Array:
    """Visit every combination of the cells' swap counts, with its probability."""
    swaps = swaps.unweighted()
    masses = [fair_binomial_masses(size) for size in swaps.sizes.tolist()]
    effects = swaps.effects.T.astype(float)
    n_outcomes, step = int(count_outcomes(swaps)), 8 * judge.batch_size
    pvalues = np.zeros(len(judge.thresholds))
    for start in range(0, n_outcomes, step):
        amounts = np.unravel_index(np.arange(start, min(start + step, n_outcomes)), swaps.sizes + 1)
        chance = np.prod([mass[x] for mass, x in zip(masses, amounts, strict=True)], axis=0)
        pvalues += (judge.is_extreme(effects @ np.array(amounts, float)) * chance).sum(axis=1)
    return pvalues


def sample_pvalues(
    swaps: Swaps, judge: Judge, n_resamples: int, seed: tuple[int, int], n_jobs: int | None
) -> Array:
    blocks = plan_blocks(swaps, judge.batch_size)
    batches = range(-(-n_resamples // judge.batch_size))
    work = n_resamples * (sum(block.effects.nnz for block in blocks) + 20 * judge.total.size)
    n_tasks = 1 if work < MIN_PARALLEL_WORK else min(effective_n_jobs(n_jobs), len(batches))
    if n_tasks == 1:
        hits = _count_hits(blocks, judge, n_resamples, seed, batches)
    else:
        # numpy and scipy release the GIL here, and threads need no copy of the blocks.
        hits = np.add.reduce(
            Parallel(n_tasks, prefer="threads")(
                delayed(_count_hits)(blocks, judge, n_resamples, seed, batches[task::n_tasks])
                for task in range(n_tasks)
            )
        )
    pvalues: Array = (hits + 1) / (n_resamples + 1)
    return pvalues


def _count_hits(
    blocks: Blocks, judge: Judge, n_resamples: int, seed: tuple[int, int], batches: range
) -> Array:
    entropy, repeat = seed
    hits = np.zeros(len(judge.thresholds), np.int64)
    for batch in batches:
        sequence = np.random.SeedSequence(entropy, spawn_key=(repeat, batch))
        rng = np.random.Generator(np.random.SFC64(sequence))
        n_draws = min(judge.batch_size, n_resamples - batch * judge.batch_size)
        moved_to_a = np.zeros((judge.total.size, n_draws))
        for block in blocks:
            moved_to_a += block.moved_to_a(rng, n_draws)
        hits += np.count_nonzero(judge.is_extreme(moved_to_a), axis=1)
    return hits
