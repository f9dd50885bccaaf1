"""The kept results as the Markdown tables of the manual."""

import numpy as np


def tally(flags):
    """Turn each data set's {name: flag} into {name: [count, data sets]}."""
    names = dict.fromkeys(name for row in flags for name in row)
    columns = {name: [row[name] for row in flags if name in row] for name in names}
    return {name: [int(np.count_nonzero(column)), len(column)] for name, column in columns.items()}


def table(results, columns):
    """Give a row to each result that has any of `columns`, which maps keys to headings."""
    lines = [["Scenario", *columns.values()], [":--", *["--:"] * len(columns)]]
    lines += [
        [result["title"], *(_cell(result.get(key)) for key in columns)]
        for result in results
        if columns.keys() & result.keys()
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(value):
    if value is None:
        return ""
    if isinstance(value, list):
        count, total = value
        return f"{100 * count / total:.1f}"
    return f"{value:.2f}"
