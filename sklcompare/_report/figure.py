"""The figure that plots are drawn on.

Importing this module imports matplotlib, so `new_figure` in `display.py` imports it late.
"""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure


class ShownOnce(Figure):
    """A figure that appears once in a notebook, even as the last value of a cell.

    A notebook shows that value, and then every open figure. So this one closes when it is shown.
    """

    def _repr_mimebundle_(self, **_: Any) -> None:
        if "inline" in plt.get_backend():
            plt.close(self)
