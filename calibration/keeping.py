"""Results are kept in the repository, and the manual's tables are written from them."""

import json
import re
import sys
from pathlib import Path

RESULTS = Path(__file__).parent / "results"
PAGE = Path(__file__).parents[1] / "docs" / "trust.md"


def kept_results(names, run, *, rerun, prefix=""):
    """Run the scenarios in `rerun`, or else those with no kept result, and return all results."""
    files = {name: RESULTS / f"{prefix}{name}.json" for name in names}
    if unknown := set(rerun) - set(files):
        sys.exit(f"Unknown: {', '.join(unknown)}. The scenarios are {', '.join(files)}.")
    for name in rerun or [name for name, path in files.items() if not path.exists()]:
        result = json.dumps(run(name))
        files[name].write_text(result + "\n")
        print(result, flush=True)
    return [json.loads(path.read_text()) for path in files.values() if path.exists()]


def write_tables(tables):
    """Put each table into the page, between ``<!-- table: name -->`` and ``<!-- end -->``."""
    page = PAGE.read_text(encoding="utf-8")
    for name, text in tables.items():
        place = re.search(f"<!-- table: {name} -->(.*?)<!-- end -->", page, re.DOTALL)
        if not place:
            sys.exit(f"{PAGE} has no markers for the table {name}.")
        page = f"{page[: place.start(1)]}\n\n{text}\n{page[place.end(1) :]}"
    PAGE.write_text(page, encoding="utf-8")
