"""Results are kept in the repository, and the manual's tables are written from them."""

import json
import sys
from pathlib import Path

RESULTS = Path(__file__).parent / "results"
TABLES = Path(__file__).parents[1] / "docs" / "tables"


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


def write_tables(pages):
    for page, text in pages.items():
        (TABLES / f"{page}.md").write_text(text, encoding="utf-8")
