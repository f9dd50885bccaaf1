"""The type aliases that every package shares."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
Average: TypeAlias = Literal["macro", "micro", "weighted"] | None
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
Label: TypeAlias = bool | int | str


CVMethod: TypeAlias = Literal["auto", "corrected", "half_sample"]
