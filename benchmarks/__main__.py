"""Print the table. Name some of the groups to run only those."""

import sys

from . import comparator, datasets, fscore, holdout, memory, racing, shared_steps, slow_doors

GROUPS = {
    group.__name__: group
    for group in (
        *(fscore.binary, fscore.multiclass, fscore.many_classes, fscore.indicators, fscore.scaling),
        *(comparator.forest, comparator.fewer_and_more_fits, comparator.dummies),
        *(comparator.the_check, comparator.segments, comparator.asking_again),
        *(comparator.leaderboard, memory.large_x, memory.kept_outputs),
        *(shared_steps.shared_on_a_table, shared_steps.shared_on_texts),
        *(comparator.long_text, comparator.thousands_of_classes),
        *(comparator.time_zones, comparator.wide_frame),
        *(slow_doors.scorers, slow_doors.closed_forms),
        *(slow_doors.bootstrap, slow_doors.many_segments),
        *(racing.racing, racing.racing_rule),
        *(holdout.held_out, holdout.many_systems, holdout.held_out_scaling),
        *(datasets.bayesian, datasets.many_datasets),
    )
}

if unknown := set(sys.argv[1:]) - set(GROUPS):
    sys.exit(f"Unknown: {', '.join(unknown)}. The groups are {', '.join(GROUPS)}.")
print("| Work | sklcompare | Baseline | Result | Target |\n|---|--:|--:|--:|--:|")
for name in sys.argv[1:] or GROUPS:
    for row in GROUPS[name]():
        print(row, flush=True)
