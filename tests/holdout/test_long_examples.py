"""What a long table of grades says of its order, its samples and its runs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats
from scipy.signal import lfilter

from sklcompare import (
    Runs,
    compare_datasets,
    compare_per_example,
    rank_per_example,
    rank_predictions,
)
from sklcompare._holdout.long_examples import _interaction_pvalue
from sklcompare._input.long_tables import read_long_table
from sklcompare._input.reading import Reading
from tests.helpers import codes, quietly
from tests.input.tables import suspicion

NAMED = {"model": "system", "example": "question", "score": "grade"}
RNG = np.random.default_rng(0)
DAYS = pd.date_range("2020", periods=300)
DRIFTING = dict(zip("ab", lfilter([1], [1, -0.9], RNG.normal(size=(2, 300))), strict=True))
RIGHT = {name: (RNG.random(300) < share).astype(int) for name, share in [("a", 0.9), ("b", 0.7)]}


@pytest.fixture(autouse=True)
def no_warnings():
    with quietly():
        yield


def long(scores, questions=range(300), **columns):
    table = pd.DataFrame(scores | {"question": questions} | columns)
    return table.melt(["question", *columns], var_name="system", value_name="grade")


@pytest.mark.parametrize("ids", [DAYS.strftime("%d/%m/%Y"), [f"q{n}" for n in range(300)]])
def test_ids_with_no_order_leave_it_to_the_rows(ids):
    expected = rank_per_example(DRIFTING)
    table = long(DRIFTING, ids, turn=range(300))
    for rows in (table, table.sort_values(["turn", "system"])):
        assert rank_per_example(rows, **NAMED).rows == expected.rows
    assert expected.rows[1].ttest.df < 10


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%b %d, %Y", "day %j"])
def test_a_table_sorted_on_text_gives_no_order_of_time(form):
    table = long(DRIFTING, DAYS.strftime(form), store=1).sort_values("question")
    for example in ("question", ["store", "question"]):
        with pytest.raises(ValueError, match=r"'question' holds text .* real dates"):
            rank_per_example(table, **NAMED | {"example": example}, time_ordered=True)


def test_text_may_name_a_series_beside_the_time():
    day, store = np.divmod(np.arange(300), 3)
    expected = rank_per_example(DRIFTING, groups=day, time_ordered=True)
    for days in (day, DAYS[day], DAYS[day].strftime("%Y/%m/%d")):
        table = long(DRIFTING, np.array(["x", "y", "z"])[store], day=days)
        named = NAMED | {"example": ["question", "day"], "groups": "day"}
        assert rank_per_example(table, **named, time_ordered=True).rows == expected.rows


def test_a_shuffled_table_takes_its_order_from_dates_or_numbers_or_is_refused():
    def rank(questions, **options):
        table = long(DRIFTING, questions, day=DAYS, turn=range(300)).sample(frac=1, random_state=0)
        return rank_per_example(table, **NAMED, time_ordered=True, **options).rows

    texts, expected = [f"q{n}" for n in range(300)], rank_per_example(DRIFTING, time_ordered=True)
    assert rank(DAYS) == rank(range(300)) == rank(texts, groups="day") == expected.rows
    with pytest.raises(ValueError, match="whose order would be a guess"):
        rank(texts)
    with pytest.raises(ValueError, match="Sort the table by time"):
        rank(texts, groups="turn")


def test_a_key_whose_rows_are_alike_needs_groups_but_a_topic_does_not():
    day, store = np.divmod(np.arange(300), 10)
    shocked = {"a": RIGHT["a"] + np.random.default_rng(2).normal(size=30)[day], "b": RIGHT["b"]}
    table, named = long(shocked, store, day=day), NAMED | {"example": ["question", "day"]}
    assert rank_per_example(table, **named).withheld == ("repeated_ids",)
    assert rank_per_example(table, **named, groups="day").withheld == ()
    topic, number = np.divmod(np.arange(300), 100)
    table = long({"a": RIGHT["a"] + topic, "b": RIGHT["b"]}, number, topic=topic)
    assert (
        codes(
            rank_per_example(
                table, **NAMED | {"example": ["topic", "question"]}, time_ordered=False
            )
        )
        == []
    )


def repeated(heading, skills, values=range(3)):
    rng = np.random.default_rng(1)
    parts = [
        long({name: skill + rng.normal(size=300) for name, skill in zip("ab", pair, strict=True)})
        for pair in skills
    ]
    return pd.concat([x.assign(**{heading: v}) for x, v in zip(parts, values, strict=False)])


def test_runs_under_any_heading_are_not_averaged_but_samples_and_judges_are():
    runs = repeated("rep", [(0, 0.3), (0.3, 0), (0.1, -0.2)])
    assert rank_per_example(runs, **NAMED).withheld == ("unlike_samples",)
    assert rank_per_example(runs, **NAMED, run="rep").withheld == ()
    assert codes(rank_per_example(repeated("rep", [(0.3, 0)] * 3), **NAMED)) == []
    assert codes(rank_per_example(repeated("judge", [(0, 0), (1, 1), (2, 2)]), **NAMED)) == []
    for heading in ("seed_value", "runNumber"):
        seeded = repeated(heading, [(0, 0)] * 3)
        assert f"without run= ({heading!r})" in suspicion(rank_per_example(seeded, **NAMED))
        assert rank_per_example(seeded, **NAMED, run=heading).withheld == ()


def test_the_test_of_samples_is_that_of_two_nested_regressions():
    table = repeated("rep", [(0, 0.3), (0.3, 0), (0.1, 0)]).query("question < 12")

    def fit(*terms):
        dummies = [pd.get_dummies(table[term].astype(str).agg("".join, axis=1)) for term in terms]
        design = np.hstack(dummies).astype(float)
        errors = table["grade"] - design @ np.linalg.lstsq(design, table["grade"])[0]
        return errors @ errors, len(table) - np.linalg.matrix_rank(design)

    cells = ["system", "question"]
    (small, df_small), (full, df_full) = fit(cells, ["rep"]), fit(cells, ["system", "rep"])
    ratio = (small - full) / (df_small - df_full) / (full / df_full)
    found = _interaction_pvalue(
        read_long_table(table, "example", Reading(), **NAMED), table["rep"].to_numpy()
    )
    assert found == pytest.approx(stats.f.sf(ratio, df_small - df_full, df_full))


@pytest.mark.parametrize("values", [["acc", "latency"], ["train", "test"]])
def test_metrics_and_training_scores_are_never_averaged(values):
    table = repeated("variable", [(0, 0)] * 2, values)
    assert "several metrics" in suspicion(rank_per_example(table, **NAMED))
    benchmark = compare_datasets(table, model="system", dataset="question", score="grade")
    assert "several metrics" in suspicion(benchmark)


def test_a_column_of_metrics_is_known_by_its_heading_too():
    table = repeated("metric", [(0, 0)] * 2, ["em", "chrF"])
    assert "('metric')" in suspicion(rank_per_example(table, **NAMED, greater_is_better=True))
    as_models = table.query("system == 'a'")
    assert codes(rank_per_example(as_models, **NAMED | {"model": "metric"})) == []


def test_folds_are_no_data_sets():
    table = repeated("fold", [(0, 0)] * 3)
    benchmark = compare_datasets(table, model="system", dataset=["question", "fold"], score="grade")
    assert "as independent ('fold')" in suspicion(benchmark)


def test_a_baseline_with_no_seed_is_one_run():
    table = repeated("seed", [(0, 0)] * 3).query("system == 'a' or seed == 0")
    table["seed"] = table["seed"].where(table["system"] == "a")
    assert "b has 1 run" in str(rank_per_example(table, **NAMED, run="seed"))


def test_a_missing_answer_may_not_count_as_a_perfect_one():
    table = long(RIGHT).iloc[5:]
    for options in ({"missing": 1}, {"missing": 0, "greater_is_better": False}):
        with pytest.raises(ValueError, match="would win by failing to answer"):
            rank_per_example(table, **NAMED, **options)
    assert rank_per_example(table, **NAMED, missing=1, greater_is_better=False).leader.name == "b"
    with pytest.raises(ValueError, match="missing=0 for a grade"):
        compare_per_example([1, np.nan, 0], [1, 0, 0])


def test_a_row_of_totals_and_a_record_batch():
    table = long(RIGHT, [f"q{n}" for n in range(300)])
    batch = pa.RecordBatch.from_pydict(table.to_dict("list"))
    assert rank_per_example(batch, **NAMED).rows == rank_per_example(table, **NAMED).rows
    totals = table.groupby("system", as_index=False)["grade"].sum().assign(question="Total")
    board = rank_per_example(pd.concat([table, totals]), **NAMED)
    assert board.rows == rank_per_example(table, **NAMED).rows


def test_both_doors_see_per_cents_and_losses():
    a, b = RIGHT.values()
    assert compare_per_example(100 * b, a).withheld == ("other_scale",)
    assert compare_per_example(Runs([100 * b, 100 * b[::-1]]), a).withheld == ("other_scale",)
    losses = {name: pd.Series(1 - right, name="loss") for name, right in RIGHT.items()}
    assert rank_per_example(losses).withheld == ("looks_like_loss",)


def test_columns_that_are_no_models_do_not_win():
    table = pd.DataFrame(RIGHT).assign(level=np.arange(300) % 4)
    assert rank_per_example(table).withheld == ("other_scale",)
    for segments in ("level", table["level"], table[["level"]]):
        with pytest.raises(ValueError, match="'level', which would be ranked as a model"):
            rank_per_example(table, segments=segments)
    mixed = {f"{name}_{metric}": x for name, x in RIGHT.items() for metric in ("Accuracy", "Sens")}
    assert "metrics or times" in suspicion(rank_per_example(mixed))
    board = rank_predictions(RIGHT["a"], RIGHT | {"actual": RIGHT["a"]})
    assert board.rows == rank_predictions(RIGHT["a"], RIGHT).rows


def test_a_third_model_does_not_set_a_pairs_margin():
    base, options = (
        np.random.default_rng(1).exponential(size=300),
        {"rope": 0.05, "relative_rope": True},
    )
    board = rank_per_example({"best": 3 * base, "new": 0.9 * base, "old": base}, **options)
    alone = compare_per_example(0.9 * base, base, names=("new", "old"), **options)
    pair = board.compare("new", "old", adjust=False)
    assert (pair.ttest, alone.a_not_worse) == (alone.ttest, False)
