"""Results as files: the container, and each format version's explicit schema."""

from .files import load, save

__all__ = ["load", "save"]
