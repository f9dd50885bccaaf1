"""The versions that a result depends on.

A result records them when it is made, and quotes them in its methods paragraph and ``to_dict``.
"""

import numpy as np
import scipy
import sklearn

__version__ = "0.4.0"


def versions() -> dict[str, str]:
    return {
        "sklcompare": __version__,
        "scikit-learn": sklearn.__version__,
        "NumPy": np.__version__,
        "SciPy": scipy.__version__,
    }
