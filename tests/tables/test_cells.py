import numpy as np
import pytest

CLEAN = "id,arm,score\n007,None,3.5\n012,Zoë,\n130,None,-1204.25\n"


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a;b\n1.234;2,5\n").a[0] == 1234
    assert read("a;b\n1.234;2.5\n").a[0] == 1.234
    assert read("a,b\n1.234,2\n").a[0] == 1.234


def test_a_stray_word_keeps_its_column_as_text(read):
    assert read("id,score\n1,3.5\n2,absent\n").score.tolist() == ["3.5", "absent"]


def test_further_missing_codes(read):
    table = read("id,score\n1,3.5\n2,absent\n3,-99.0\n", missing=["absent", -99])
    assert table.score.isna().tolist() == [False, True, True]


@pytest.mark.parametrize("code", [-99, -99.0, "-99", np.int64(-99), np.array([-99])])
def test_one_missing_code_needs_no_list(read, code):
    assert read("id,score\n1,3\n2,-99\n", missing=code).score.isna().tolist() == [False, True]


def test_ids_stay_as_typed(read):
    assert read("ID\n1e3\nNA\n1.50\n", text=["id"]).ID.tolist() == ["1e3", "NA", "1.50"]
    assert read("id\n12345678901234567\n").id[0] == "12345678901234567"
    with pytest.raises(ValueError, match="no column 'pupil'"):
        read(CLEAN, text=["pupil"])


@pytest.mark.parametrize("code", ["#NULL!", "#DIV/0!", "#VALUE!", ".", ".a", ".z", ".D", "._"])
def test_other_programs_missing_codes(read, code):
    table = read(f"school,site\n1,east\n{code},{code}\n2,west\n")
    assert table.dropna().to_dict("list") == {"school": [1, 2], "site": ["east", "west"]}


def test_a_dash_among_words_is_a_word(read):
    assert read("a,b\n+,1\n-,-\n").fillna(0).to_dict("list") == {"a": ["+", "-"], "b": [1, 0]}


@pytest.mark.parametrize("name", ["id", "Pupil ID", "pupil_id", "pupilId"])
def test_ids_that_look_like_numbers_stay_apart(read, name):
    assert read(f"{name},acid\n1.1,1.1\n1.10,1.10\n12E3,2\n").to_dict("list") == {
        name: ["1.1", "1.10", "12E3"],
        "acid": [1.1, 1.1, 2],
    }


@pytest.mark.parametrize("separator", ",;\t")
def test_a_list_of_choices_proves_no_decimal_mark(read, separator):
    content = 'mg|ticked\n2.500|"3,1"\n1.125|2\n'.replace("|", separator)
    with pytest.raises(ValueError, match='decimal="."'):
        read(content)
    expected = {"mg": [2.5, 1.125], "ticked": ["3,1", "2"]}
    assert read(content, decimal=".").to_dict("list") == expected
    assert read(content.replace("2.500", "2.5")).to_dict("list") == expected


@pytest.mark.parametrize("odd", ["007", "inf", "True", "1e5000", "1234567890123456", "1.2.3"])
def test_one_late_cell_that_is_no_number_keeps_the_column_as_typed(read, odd):
    assert read("a\n" + "1.50\n" * 200 + odd).a.tolist() == ["1.50"] * 200 + [odd]


def test_a_code_with_digits_covers_only_itself(read):
    content = "a,b\n1,2\nx9,3\n"
    assert read(content, missing=["x9"]).a.isna().tolist() == [False, True]
    assert read(content + "x8,4\n", missing=["x9"]).a.fillna("").tolist() == ["1", "", "x8"]


def test_rows_that_are_spelled_differently_make_one_column(read):
    column = read("a;b\n" + "1;x\n" * 2000 + "2,5;x\n" * 2000 + "−1 204;y\n?;y\n").a
    assert column.fillna(0).tolist() == [1] * 2000 + [2.5] * 2000 + [-1204, 0]


@pytest.mark.parametrize("separator", ",;\t")
def test_halves_and_quarters_are_not_lists(read, separator):
    content = 'a|b\n"3,5"|1\n"12,25"|2\n4|3\n'.replace("|", separator)
    assert read(content).a.tolist() == [3.5, 12.25, 4]


def test_na_as_r_writes_it_is_missing(read):
    assert read("sex,ok\nM,TRUE\nNA,NA\nF,FALSE\n").isna().sum().tolist() == [1, 1]
    assert read("arm,age\n" + "drug,30\nNA,NA\n" * 9).isna().sum().tolist() == [9, 9]


@pytest.mark.parametrize("others", [[0, 1, 4], [31, 45, 60]])
def test_a_dash_is_missing_where_it_cannot_be_a_zero(read, others):
    column = read("\n".join(map(str, ["a", *others, "-"]))).a
    assert column.dropna().tolist() == others


def test_results_of_plus_and_minus_are_all_kept(read):
    assert read("id,test\n1,-\n2,-\n").test.tolist() == ["-", "-"]
    assert read("test,ill\n-,-\n+,+\n+++,---\n").test.tolist() == ["-", "+", "+++"]
