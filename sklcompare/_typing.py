"""The type aliases that every package shares.

They stand in public signatures, and in the annotations from which a saved file's layout follows.
"""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
Average: TypeAlias = Literal["macro", "micro", "weighted"] | None
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
Label: TypeAlias = bool | int | str  # a class label, as a plain Python value


# What ``ttest_method`` takes. A test's own ``method`` tells which variance it then got.
CVMethod: TypeAlias = Literal["auto", "corrected", "half_sample"]
