import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sklcompare._input.long_tables import read_long_table
from sklcompare._input.reading import Reading

RNG = np.random.default_rng(0)
GRADES = pd.MultiIndex.from_product(
    [["old", "new", "mid"], [f"q{n}" for n in range(8)], range(3)],
    names=["system", "question", "sample"],
).to_frame(index=False)
GRADES["grade"] = RNG.random(len(GRADES))
GRADES["topic"] = np.where(GRADES["question"] < "q3", "law", "maths")


def read(table, **options):
    names = {"model": "system", "example": "question", "score": "grade"}
    return read_long_table(table, "example", Reading(), **names | options)


def in_chunks(frame):
    """Each chunk has its own dictionary, with a value that no row uses."""
    parts = [frame[:30], frame[30:]]
    spare = {"system": lambda t: pd.Categorical(t["system"]).add_categories("unused")}
    return pa.concat_tables([pa.table(part.assign(**spare)) for part in parts])


CONTAINERS = {
    "pandas": lambda t: t,
    "objects": lambda t: t.astype(object),
    "nullable": lambda t: t.convert_dtypes(),
    "arrow-backed": lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda t: t.astype({"system": "category", "topic": "category"}),
    "index levels": lambda t: t.set_index(["system", "question"]),
    "polars": pl.from_pandas,
    "polars categorical": lambda t: pl.from_pandas(t).cast({"system": pl.Categorical}),
    "arrow": pa.table,
    "arrow dictionaries": in_chunks,
    "dict": lambda t: t.to_dict("list"),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_pandas_own_pivot(container):
    table = read(CONTAINERS[container](GRADES))
    cells = GRADES.groupby(["system", "question"])["grade"]
    assert (table.names, table.units) == (("mid", "new", "old"), tuple(f"q{n}" for n in range(8)))
    np.testing.assert_allclose(table.scores, cells.mean().unstack())
    np.testing.assert_allclose(table.deviations, cells.std().unstack())
    assert (table.counts == 3).all()
    assert table.per_unit("segments", "topic") == ["law"] * 3 + ["maths"] * 5


@pytest.mark.parametrize("container", CONTAINERS)
def test_missing_values_are_seen_in_every_container(container):
    def without(heading, rows):
        return CONTAINERS[container](GRADES.assign(**{heading: GRADES[heading].mask(rows)}))

    with pytest.raises(ValueError, match="'system' has 1 missing value, the first at position 40"):
        read(without("system", GRADES.index == 40))
    with pytest.raises(ValueError, match=r"'new' lacks 1 \('q5'\)"):
        read(without("grade", GRADES.index == 40)).refuse_missing("")
    unknown = (GRADES["question"] == "q0") | (GRADES["system"] == "new")
    assert read(without("topic", unknown)).per_unit("segments", "topic")[:2] == [None, "law"]


@settings(max_examples=20, deadline=None)
@given(st.permutations(range(len(GRADES))))
def test_the_order_of_rows_changes_no_bit(order):
    table, shuffled = read(GRADES), read(GRADES.iloc[order])
    assert (table.names, table.units) == (shuffled.names, shuffled.units)
    assert np.array_equal(table.scores, shuffled.scores)
    assert np.array_equal(table.deviations, shuffled.deviations)


def test_missing_scores_are_filled_before_the_samples_are_averaged():
    rows = [("a", 1, 1.0), ("a", 1, None), ("a", 2, 1.0), ("a", 3, 0.0), ("b", 1, 1.0)]
    frame = pd.DataFrame(rows, columns=["system", "question", "grade"])
    table = read(frame, fill=-1)
    assert table.scores.tolist() == [[0, 1, 0], [1, -1, -1]]
    assert table.is_missing.tolist() == [[True, False, False], [False, True, True]]
    with pytest.raises(ValueError, match=r"3 examples, but 'a' lacks 1 \(1\) and 'b' lacks 2 \(2,"):
        read(frame).refuse_missing("")


def test_models_may_have_different_runs():
    frame = GRADES[(GRADES["system"] != "new") | (GRADES["sample"] == 2)]
    table = read(frame, run="sample")
    assert table.run_models.tolist() == [0, 0, 0, 1, 2, 2, 2]
    wide = frame.pivot_table(index=["system", "sample"], columns="question", values="grade")
    np.testing.assert_array_equal(table.scores, wide)


def test_several_columns_may_name_a_model_or_a_unit():
    table = read(GRADES, example=["sample", "question"])
    wide = GRADES.pivot_table(index="system", columns=["sample", "question"], values="grade")
    assert table.units == tuple(wide.columns)
    np.testing.assert_array_equal(table.scores, wide)
    assert read(GRADES, model=["system", "sample"]).names[:2] == ("mid, 0", "mid, 1")


def test_large_ids_stay_apart():
    ids = pd.array([2**60 + int(name[1]) for name in GRADES["question"]], dtype="Int64")
    assert read(GRADES.assign(question=ids)).units == tuple(range(2**60, 2**60 + 8))


def respelled(heading, spelling):
    return GRADES.assign(**{heading: GRADES[heading].mask(GRADES.index < 3, spelling)})


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (GRADES, {"score": None}, "also needs score.*'system', 'question'"),
        (GRADES, {"score": "Grade"}, "score='Grade' is not in the table.*'grade'"),
        (GRADES, {"example": "system"}, "different columns"),
        (GRADES, {"model": GRADES["system"]}, "model takes the name of a column"),
        (GRADES, {"score": "topic"}, "'topic' must hold real numbers"),
        (GRADES[:0], {}, "empty"),
        (GRADES.assign(grade=np.inf), {}, "infinite"),
        (GRADES.assign(question=GRADES.index), {}, "cannot be paired"),
        (GRADES.replace({"q1": 1}), {}, "mixes kinds of values"),
        (respelled("system", "Old"), {"fill": 0}, "both 'Old' and 'old'"),
        (respelled("system", "\uff4fld"), {"fill": 0}, "both 'old' and .* Unicode form"),
        (respelled("question", "q0 "), {"fill": 0}, "both 'q0' and 'q0 '"),
    ],
)
def test_refusals_name_the_cause(table, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        read(table, **options)


def test_examples_may_differ_only_in_case():
    assert read(GRADES.replace({"q1": "Q0"})[:-3]).units[:2] == ("Q0", "q0")


def test_an_example_may_be_the_word_all():
    assert "all" in read(GRADES.replace({"q1": "all"})).units


def test_a_column_that_varies_within_a_unit_is_refused():
    with pytest.raises(ValueError, match=r"groups='sample' .* 'q0' has 0, 1 and 2"):
        read(GRADES).per_unit("groups", "sample")


def nested(hold):
    """Columns of lists and of dicts, in each kind of table."""
    lists, dicts = [[n, 0.5] for n in range(len(GRADES))], [{"n": n} for n in range(len(GRADES))]
    columns = GRADES.to_dict("list") | {"metrics": lists, "details": dicts}
    if hold == "polars array":
        return pl.DataFrame(columns, strict=False).cast({"metrics": pl.Array(pl.Float64, 2)})
    return hold(columns | {"metrics": [[float(n), half] for n, half in lists]})


HOLDERS = [dict, pd.DataFrame, pl.DataFrame, pa.table, "polars array"]


@pytest.mark.parametrize("hold", HOLDERS)
def test_columns_that_nothing_names_may_hold_anything(hold):
    table = read(nested(hold))
    np.testing.assert_allclose(table.scores, GRADES.pivot_table("grade", "system", "question"))
    assert [heading for heading, _, _ in table.repeat_labels] == ["sample"]


@pytest.mark.parametrize("hold", HOLDERS)
@pytest.mark.parametrize("column", ["metrics", "details"])
def test_a_key_of_lists_or_dicts_is_named(hold, column):
    with pytest.raises(ValueError, match=f"{column!r} must hold one name or number"):
        read(nested(hold), example=column)
