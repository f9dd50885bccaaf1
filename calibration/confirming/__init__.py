"""Borderline calls, half-samples, early stopping and planned rows, on the same data sets."""

from ..keeping import kept_results, write_tables
from .scenarios import SCENARIOS
from .study import run
from .tables import pages


def main(rerun=()):
    write_tables(pages(kept_results(SCENARIOS, run, rerun=rerun, prefix="confirming-")))
