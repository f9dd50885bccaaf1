"""Reasons to doubt a result, each in one sentence that says what to do."""

from .base import Diagnostic, unsafe_first, warn_of_unsafe

__all__ = ["Diagnostic", "unsafe_first", "warn_of_unsafe"]
