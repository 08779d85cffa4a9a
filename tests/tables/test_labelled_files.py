import warnings
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from coursekit import read_table

pytestmark = pytest.mark.filterwarnings("ignore:.*may not be answers")
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}


@pytest.fixture
def save(tmp_path):
    def save(kind, columns, **options):
        WRITERS[kind](pd.DataFrame(columns), tmp_path / f"study.{kind}", **options)
        return tmp_path / f"study.{kind}"

    return save


@pytest.fixture(params=["sav", "dta"])
def labelled(request, save):
    def labelled(values, labels, /, **options):
        path = save(request.param, {"x": values}, variable_value_labels={"x": labels})
        return read_table(path, **options).x

    return labelled


def listed(column):
    return [None if pd.isna(cell) else cell for cell in column]


@pytest.mark.parametrize("kind", WRITERS)
def test_it_reads_like_the_csv(save, read, kind):
    columns = {"id": ["007", "012", "130"], "arm": ["a", "", "b "], "n": [1, 2, 3]}
    columns |= {"score": [3.5, np.nan, -99], "day": [date(2024, 3, day) for day in (1, 2, 3)]}
    csv = pd.DataFrame(columns).to_csv(index=False)
    for options in {}, {"missing": [-99]}, {"text": ["n"]}, {"names": list("vwxyz")}:
        pd.testing.assert_frame_equal(
            read_table(save(kind, columns), **options), read(csv, **options)
        )
    assert listed(read_table(save(kind, columns), missing=[-99]).score) == [3.5, None, None]


def test_labels_make_a_factor_in_the_order_of_their_codes(labelled):
    site = labelled([3, 1, np.nan, 3], {1: "West", 2: "Unused", 3: "East"})
    assert listed(site) == ["East", "West", None, "East"]
    assert site.cat.categories.tolist() == ["West", "East"]


@pytest.mark.parametrize(
    ("values", "labels", "options", "expected"),
    [
        ([0, 4, 10], {0: "None", 10: "Worst"}, {}, [0, 4, 10]),
        ([1, 2, 3], {1: "Never", 2: "2", 3: "Always"}, {}, [1, 2, 3]),
        ([31, 45, 999], {999: "Refused"}, {}, [31, 45, 999]),
        ([31, 45, 999], {999: "Refused"}, {"missing": ["Refused"]}, [31, 45, None]),
        ([31, 45, 999], {999: "N/A"}, {}, [31, 45, 999]),
        ([1, 3, 5], {1: "No response", 5: "Oriented"}, {}, [1, 3, 5]),
        ([-3, 0, 2], {-3: "Declined a lot"}, {"labels": False}, [-3, 0, 2]),
        ([1, 2], {1: "Yes", 2: "N/A"}, {}, ["Yes", "N/A"]),
        ([0, 1, 5], {0: "No missing teeth"}, {}, [0, 1, 5]),
        ([31, 45, 90], {90: "90 or over"}, {}, [31, 45, 90]),
        ([1, 2, 8], {1: "Yes", 2: "No", 8: "Don't know"}, {}, ["Yes", "No", "Don't know"]),
        ([1, 2, 8], {1: "Yes", 2: "No", 8: "Eh"}, {"missing": ["Eh"]}, ["Yes", "No", None]),
        ([1, 2, -99], {1: "Yes", 2: "No"}, {}, [1, 2, -99]),
        ([1, 2, -99], {1: "Yes", 2: "No"}, {"missing": [-99]}, ["Yes", "No", None]),
        ([1, 2, 9], {1: "Low", 2: "High", 9: "Missing"}, {"labels": False}, [1, 2, 9]),
        ([1, 2, 3], {1: "Other", 2: "Other", 3: "Ash"}, {}, ["Other (1)", "Other (2)", "Ash"]),
    ],
)
def test_which_columns_stay_numbers(labelled, values, labels, options, expected):
    assert listed(labelled(values, labels, **options)) == expected


@pytest.mark.parametrize("scale", [{}, {1: "Bad", 5: "Good"}])
def test_non_answers_are_named_before_a_merge_can_hide_them(labelled, scale):
    labels = scale | {8: "Don't know", 9: "Refused"}
    with pytest.warns(UserWarning, match="1 column.*x .*Don't know\"}. They were kept") as caught:
        assert labelled([1, 5, 8], labels).notna().all()
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert labelled([1, 5, 8], labels, missing=["Don't know"]).isna().sum() == 1


def test_spss_declared_missing_values(save):
    path = save(
        "sav",
        {"x": [1, 97, 98, -1], "sex": ["f", "m", "x", "f"]},
        missing_ranges={"x": [{"lo": 97, "hi": 99}, -1], "sex": ["x"]},
        variable_value_labels={"sex": {"f": "Female", "m": "Male"}},
    )
    assert listed(read_table(path).x) == [1, None, None, None]
    assert listed(read_table(path).sex) == ["Female", "Male", None, "Female"]


def test_stata_lettered_missing_values(save):
    path = save(
        "dta",
        {"x": [1, "a", 2]},
        missing_user_values={"x": ["a"]},
        variable_value_labels={"x": {1: "Yes", 2: "No", "a": "Away"}},
    )
    assert listed(read_table(path).x) == ["Yes", None, "No"]


def test_stata_single_precision_reads_as_typed(tmp_path):
    pd.DataFrame({"x": np.float32([3.1, -99.9, np.nan])}).to_stata(tmp_path / "study.dta")
    assert listed(read_table(tmp_path / "study.dta", missing=[-99.9]).x) == [3.1, None, None]


@pytest.mark.parametrize("kind", ["sav", "zsav", "dta", "xpt", "sas7bdat"])
def test_a_damaged_file_is_refused(tmp_path, kind):
    (tmp_path / f"study.{kind}").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match=f"not a readable .{kind} file"):
        read_table(tmp_path / f"study.{kind}")


def test_rows_cannot_be_chosen(save):
    with pytest.raises(ValueError, match="last_row= does not apply to a .sav file"):
        read_table(save("sav", {"x": [1, 2]}), last_row=1)


def test_text_that_only_looks_missing_is_kept(save):
    countries = read_table(save("sav", {"country": ["NA", "", "ZA"]})).country
    assert listed(countries) == ["NA", None, "ZA"]


@pytest.mark.parametrize("form", ["TIME8", "TIME11.2"])
def test_a_duration_can_pass_24_hours(save, form):
    path = save("sav", {"x": [90_000, 3600, np.nan, -90.5]}, variable_format={"x": form})
    expected = ["25:00:00", "01:00:00", None, "-00:01:30.5"]
    assert listed(read_table(path).x) == expected


def test_an_impossible_date_is_named_and_the_advice_works(save):
    columns = {"born": [1.38e10, 1.38e10], "seen": [1.38e10, 1.38e13]}
    path = save("sav", columns, variable_format=dict.fromkeys(columns, "DATETIME20"))
    with pytest.raises(ValueError, match=r"'seen' has a date outside .* text=\['seen'\]"):
        read_table(path)
    table = read_table(path, text=["seen"])
    assert table.seen[1] == "13800000000000" and table.born[0].startswith("2020-")


def test_a_text_code_for_missing_applies_to_an_spss_file(save):
    columns = {"site": ["a", "N/A", "b"], "score": [1, 9, 2], "dose": ["1.5", "N/A", "2"]}
    path = save("sav", columns, variable_value_labels={"score": {9: "N/A"}})
    table = read_table(path, missing=["N/A"])
    assert listed(table.site) == ["a", None, "b"]
    assert listed(table.score) == [1, None, 2]
    assert list(table.dose.isna()) == [False, True, False]
