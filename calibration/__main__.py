"""Run the named scenarios, or all that have no kept result, and rewrite the manual's tables."""

import json
import sys
from pathlib import Path

from .scenarios import SCENARIOS
from .study import run_held_out, run_null, run_unequal
from .tables import NULL, UNEQUAL, table

HERE = Path(__file__).parent
FILES = {name: HERE / "results" / f"{name}.json" for name in [*SCENARIOS, "held-out"]}


def run(name):
    if name == "held-out":
        return {"title": "Held out, precision and recall 0.9/0.2 against 0.2/0.9", **run_held_out()}
    rates = run_null(name, n_jobs=-1) | run_unequal(name, n_jobs=-1)
    return {"title": SCENARIOS[name].title, **rates}


if unknown := set(sys.argv[1:]) - set(FILES):
    sys.exit(f"Unknown: {', '.join(unknown)}. The scenarios are {', '.join(FILES)}.")
(HERE / "results").mkdir(exist_ok=True)
for name in sys.argv[1:] or [name for name, path in FILES.items() if not path.exists()]:
    result = json.dumps(run(name))
    FILES[name].write_text(result + "\n")
    print(result, flush=True)

results = [json.loads(path.read_text()) for path in FILES.values() if path.exists()]
for page, columns in [("false_alarms", NULL), ("power", UNEQUAL)]:
    (HERE.parent / "docs" / "tables" / f"{page}.md").write_text(table(results, columns))
