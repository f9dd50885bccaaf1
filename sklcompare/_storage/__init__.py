"""Saved files. Nothing here knows a result: `Result.save` and `_load.py` supply the classes.

- `archive.py` is the container, a NumPy archive of one JSON header and its arrays.
- `codecs.py` writes and checks each kind of value.
- `layout.py` picks the codecs for a dataclass, by its annotations.
- `version1.py`, `version2.py` and `version3.py` each rewrite a released format as the next.
"""
