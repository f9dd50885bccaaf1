"""Which tasks run together, because their pipelines begin with equal steps on one split."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from ..._input.estimators import parts
from .fit import Task, Workload, clone_for
from .routing import requested_arguments
from .snapshots import fingerprint
from .stages import Prefix, leading_steps, part_of

# Tasks in the order in which one worker runs them, each with the ends of the stages that it shares.
Batch: TypeAlias = dict[Task, list[Prefix]]


class Batcher:
    """Deals the tasks of one workload into batches. It looks at each model only once."""

    def __init__(self, work: Workload) -> None:
        self.work = work
        self.numbers: dict[Hashable, int] = {}  # of the distinct steps
        self.heads: dict[tuple[int, str], list[Prefix]] = {}  # by model and candidate

    def deal(self, tasks: Sequence[Task], n_workers: int) -> list[Batch]:
        """Return as few batches as will keep the workers busy."""
        alike = defaultdict(list)
        for task in tasks:
            first = tuple(self._heads(task)[:1])
            alike[(first, id(task.train), id(task.test), task.seed) if first else task].append(task)
        groups = list(map(self._sorted, alike.values()))
        batches = []
        for group, n in zip(groups, count_pieces(list(map(len, groups)), n_workers), strict=True):
            ends = (len(group) * piece // n for piece in range(n + 1))
            batches += [self._batch(group[start:stop]) for start, stop in pairwise(ends)]
        return batches

    def _sorted(self, tasks: Sequence[Task]) -> list[Task]:
        """Bring together the tasks that begin alike, and otherwise keep their order."""
        first: dict[Prefix, int] = {}
        keys = {
            task: [*(first.setdefault(head, place) for head in self._heads(task)), place]
            for place, task in enumerate(tasks)
        }
        return sorted(tasks, key=keys.__getitem__)

    def _batch(self, tasks: Sequence[Task]) -> Batch:
        """End a stage wherever some of the tasks part from others."""
        users = Counter(head for task in tasks for head in self._heads(task))
        return {
            task: [
                head
                for head, longer in pairwise([*self._heads(task), ()])
                if users[head] > max(users[longer], 1)
            ]
            for task in tasks
        }

    def _heads(self, task: Task) -> list[Prefix]:
        """Return a task's first step, its first two, and so on, as far as they can be shared."""
        model = task.model, task.label
        if model not in self.heads:
            self.heads[model] = []
            # What is wrong with a model is for its own fit to report.
            with suppress(Exception):
                keys = _step_keys(self.work, task)
                steps = [(self.numbers.setdefault(key, len(self.numbers)),) for key in keys]
                self.heads[model] = list(accumulate(steps))
        return self.heads[model]


def count_pieces(sizes: Sequence[int], n_workers: int) -> list[int]:
    """Return into how many pieces to cut each group of tasks.

    No piece holds more than one worker's share. Beyond that, the largest are cut until the workers
    get equally many, so that none is idle at the end.
    """
    share = math.ceil(sum(sizes) / n_workers)
    counts = [math.ceil(size / share) for size in sizes]
    # Of equal pieces the last is cut first, so that the small ones fill the gaps at the end.
    largest = [(-size / counts[group], -group) for group, size in enumerate(sizes)]
    heapq.heapify(largest)
    for _ in range(min(-sum(counts) % n_workers, sum(sizes) - sum(counts))):
        group = -largest[0][1]
        counts[group] += 1
        heapq.heapreplace(largest, (-sizes[group] / counts[group], -group))
    return counts


def _step_keys(work: Workload, task: Task) -> Iterator[Hashable]:
    """Yield what decides each leading step's fit, up to the first that cannot be compared.

    Seeds need no look, since those of a step follow from the split and the steps before it.
    """
    if type(work.estimators[task.model]) is not Pipeline:
        return
    pipeline, params = clone_for(work, task), work.routes.fit[task.model]
    is_routed = get_config()["enable_metadata_routing"]
    if not _is_plain(pipeline, params):
        return
    if is_routed and requested_arguments(pipeline, "fit", params).keys() != params.keys():
        return
    for_scoring = {name for arguments in work.routes.score.values() for name in arguments}
    for place in leading_steps(pipeline):
        (name, step), (part, own) = pipeline.steps[place], part_of(pipeline, [place], params)
        if not is_routed:
            own = {key.removeprefix(name): own[key] for key in own if key.startswith(f"{name}__")}
        elif get_routing_for_object(part).consumes("score", for_scoring):
            return  # it transforms the test rows in two ways
        # A class may leave a parameter out of its own pickle.
        settings = [x.get_params(deep=False) for x in parts(step) if hasattr(x, "get_params")]
        if (state := fingerprint((step, settings))) is None:
            return
        yield state, frozenset((key, id(value)) for key, value in own.items())


def _is_plain(pipeline: Any, params: Collection[str]) -> bool:
    """Tell a pipeline of nothing but steps, which transforms only X, and that is no kernel."""
    # From scikit-learn 1.10, a pipeline transforms the fit parameter X_val by default.
    transformed = tuple(pipeline.transform_input or ())
    return (
        vars(pipeline) == vars(Pipeline(pipeline.steps))
        and not any(name.endswith(transformed) for name in params)
        and not get_tags(pipeline).input_tags.pairwise
    )
