"""The figure that plots are drawn on. Importing this imports matplotlib."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure


class ShownOnce(Figure):
    """A notebook shows a cell's last value, and then all open figures: this one only once."""

    def _repr_mimebundle_(self, **_: Any) -> None:
        if "inline" in plt.get_backend():
            plt.close(self)
