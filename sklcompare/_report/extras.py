"""The optional dependencies, which are imported only when a plot or a frame is asked for.

Importing them through `require` keeps ``import sklcompare`` working without them.
"""

from importlib import import_module
from typing import Any

# The extra of sklcompare that installs each package.
EXTRAS = {"matplotlib": "plot", "pandas": "frame"}


def require(module: str) -> Any:
    """Import a module of an optional dependency, or say how to install it."""
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {package}: run 'pip install {package}', or install sklcompare with "
            f"its [{EXTRAS[package]}] extra."
        ) from error
