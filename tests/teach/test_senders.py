"""Whose each file is. Every person here is invented."""

import zipfile

import nbformat
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from teach.roster import Student
from teach.senders import Directory
from tests.teach.course import add_cell


@pytest.mark.parametrize(
    "path",
    [
        "Zoë Ash_48213_assignsubmission_file/my work.ipynb",
        "ashzoe_LATE_48213_990017_buses-007-1.ipynb",
        "Late buses_007_attempt_2026-03-07-10-15-00_Untitled.ipynb",
        "301-77 - Zoë Ash - Mar 7, 2026 1015 AM/buses-007.ipynb",
        "301-77 - Ash, Zoë Marie - Mar 7, 2026 1015 AM - Bo Birch helped.ipynb",
        "Late buses (File responses)/buses-007 - Zoe Ash.ipynb",
        "Zoë Ash/buses-7.ipynb",
        "late/buses-007 (1).ipynb",
        "export/week 7/upload_7_final (7).ipynb.txt",
    ],
)
def test_a_renamed_file_finds_its_student(course, path):
    course.hand_in("007", path)
    course.hand_in("007", ".ipynb_checkpoints/buses-007-checkpoint.ipynb")
    grades = course.grade()
    assert [(id, row["status"], row["total"]) for id, row in grades.items()] == [
        ("007", "ok", "4"),
        ("7", "missing", ""),
        ("c.cole", "missing", ""),
    ]


@pytest.mark.parametrize(
    "path",
    [
        "Cy Cole_5_assignsubmission_file/buses-007.ipynb",
        "colecy_5_6_buses-007.ipynb",
        "Buses_c.cole_attempt_2026_buses-007.ipynb",
        "302-77 - Cy Cole - Mar 29, 2026 1205 PM/buses-007.ipynb",
        "302-77 - Cole, Cy - 29 March 2026 1205 - Zoë Ash.ipynb",
        "Cy Arthur Cole_5_assignsubmission_file/Zoë Ash_007.ipynb",
        "colecy_LATE_4822_777002_ashzoe_4821_777001_buses-007.ipynb",
        "HW_1_c.cole_attempt_2026-10-01-10-00-00_x_007_attempt_2026.ipynb",
        "Cy Arthur Cole-Day/buses-007.ipynb",
        "Classroom/buses-007 - Cy Cole.ipynb",
        "Classroom/buses-007 (Zoë Ash) - Cy Cole.ipynb",
        "buses-007_Zoe_Ash_ - Cy Cole.ipynb",
        "Cy Cole/buses-007 (Zoë Ash).ipynb",
        "CyCole/buses-007.ipynb",
        "buses-c.cole.ipynb",
    ],
)
def test_a_classmates_notebook_earns_nothing_and_costs_its_owner_nothing(course, path):
    course.hand_in("007")
    course.hand_in("007", path, q3="Borrowed words.")
    grades = course.grade()
    assert (grades["007"]["status"], grades["007"]["total"]) == ("ok", "4")
    assert (grades["c.cole"]["status"], grades["c.cole"]["total"]) == ("wrong notebook", "")
    assert "007" not in course.feedback("c.cole")
    assert not {"Borrowed", "Cole"} & set(course.feedback("007").split())


@pytest.mark.parametrize(
    "path",
    [
        "303-77 - Dee Dale - Mar 29, 2026 1205 PM/buses-007.ipynb",
        "HW1_ddale4_attempt_2026-10-01-10-00-00_buses-007.ipynb",
        "daledee_4830_777009_buses-007.ipynb",
        "anon_k3Xq9_777009_buses-007.ipynb",
        "Participant_903_assignsubmission_file/Zoë Ash.ipynb",
        "Cyril Cole_5_assignsubmission_file/buses-007.ipynb",
        "Robert Birch/buses-007.ipynb",
        "birch/Zoë Ash.ipynb",
        "Dee Dale/buses-007.ipynb",
        "Dee Dale_903/buses-007.ipynb",
        "Dale-Dee_4830_777009_buses-007.ipynb",
        "bbirch2/buses-007.ipynb",
        "5550009/buses-007.ipynb",
        "daledee_4830_777009_HW_007_attempt_2026.ipynb",
        "dee@example.org/buses-007.ipynb",
        "buses-007 - Dee Dale.ipynb",
        "Zoë Ash and Bo Birch/buses-007.ipynb",
    ],
)
def test_a_file_from_someone_unknown_waits_for_the_instructor(course, path):
    course.hand_in("007", path, q3="Borrowed words.")
    assert course.outcomes()["007"] == ("waiting", "")
    assert path in course.grade()["007"]["notes"]
    for word in ["Borrowed", "Dale", "Birch", "Cole"]:
        assert word not in course.feedback("007")


@pytest.mark.parametrize(
    ("sender", "outcomes"),
    [("007", [("ok", "4"), ("missing", "")]), ("7", [("missing", ""), ("wrong notebook", "")])],
)
def test_the_instructor_settles_a_waiting_file(course, capsys, sender, outcomes):
    course.hand_in("007", "Zuzu A_12_assignsubmission_file/work.ipynb")
    course.grade()
    assert "whose.xlsx" in capsys.readouterr().out
    sheet = course.sheet("whose")
    assert [cell.value for cell in sheet[2]][2:5] == ["Zuzu A", "007", "Zoë Ash"]
    sheet["A2"] = sender
    course.save(sheet, "whose")
    assert list(course.outcomes().values())[:2] == outcomes


@pytest.mark.parametrize(
    ("path", "sender"),
    [
        ("Ann Lee_1_assignsubmission_file/a", "1"),
        ("Mary Ann Lee_1_assignsubmission_file/a", "2"),
        ("Mary Lee_1_assignsubmission_file/a", "2"),
        ("Sean Pat ONeil Ray_1_assignsubmission_file/a", "5"),
        ("Mary Rose Ann Lee_1_assignsubmission_file/a", None),
        ("Ann Sean Lee Ray_1_assignsubmission_file/a", None),
        ("Wei Zhang_1_assignsubmission_file/a", None),
        ("zhangwei_4822_9001_a", "4822"),
        ("leeann_4822_9001_a", None),
        ("leeannabel_77_9001_a", None),
        ("5-6 - Sean O'Neil-Ray - May 1, 2026/a", "5"),
        ("oneil_raysean_77_9001_a", "5"),
    ],
)
def test_names_that_overlap(path, sender):
    names = ["Ann Lee", "Mary Ann Lee", "Wei Zhang", "Wei Zhang", "Seán O’Neil-Ray"]
    students = list(map(Student, ["1", "2", "4821", "4822", "5"], names))
    found = Directory(students, "buses").sender(path, students[0], set())
    assert (found.student and found.student.id) == sender


@pytest.mark.parametrize(
    "path", ["buses-007.ipynb", "Zoë Ash_4_assignsubmission_file/a.ipynb", "a.ipynb"]
)
def test_a_cell_pasted_from_a_classmate_does_not_make_the_file_theirs(course, path):
    theirs = nbformat.read(course.handout("7"), 4)
    pasted = nbformat.v4.new_code_cell(f"# {theirs.metadata.teach.stamp}")
    course.hand_in("007", path, edit=add_cell(0, pasted))
    assert list(course.outcomes().values())[:2] == [("ok", "4"), ("missing", "")]


def test_a_folder_of_the_whole_class_is_nobodys_name(course):
    for student in ["007", "7"]:
        course.hand_in(student, f"Birch Hall Section/buses-{student}.ipynb")
    assert list(course.outcomes().values())[:2] == [("ok", "4")] * 2


def test_a_later_download_adds_only_what_is_new(course):
    first, late = course.hand_in("007"), course.hand_in("7")
    with zipfile.ZipFile(course.folder / "again.zip", "w") as archive:
        for path in [first, late]:
            archive.write(path, path.name)
    late.unlink()
    outcomes = course.outcomes("--from", course.folder / "again.zip")
    assert list(outcomes.values())[:2] == [("ok", "4")] * 2


def test_a_zip_that_was_cut_short_is_refused(course):
    course.hand_in("007")
    (course.folder / "cut.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(SystemExit, match="cut.zip is neither a folder nor a whole zip"):
        course.grade("--from", course.folder / "cut.zip")


def test_of_two_copies_the_better_is_marked_and_both_are_named(course):
    course.hand_in("007", "a.ipynb", q2="late_next_month = 0", q3="No.")
    course.hand_in("007", "b.ipynb", q3="No.")
    row = course.grade()["007"]
    assert (row["status"], row["total"]) == ("duplicate", "4")
    assert row["notes"] == "Marked b.ipynb (ok) and set aside a.ipynb."


def test_a_file_that_is_nobodys_is_reported(course, capsys):
    course.hand_in("007").with_name("essay.pdf").write_bytes(b"%PDF")
    course.grade()
    assert "Matched to nobody: essay.pdf" in capsys.readouterr().out


def test_the_senders_own_stamp_outranks_any_number_of_pasted_ones(course):
    theirs = nbformat.read(course.handout("7"), 4).metadata.teach.stamp
    course.hand_in("007", edit=add_cell(0, nbformat.v4.new_code_cell(f"# {theirs}\n" * 5)))
    assert list(course.outcomes().values())[:2] == [("ok", "4"), ("missing", "")]


def test_namesakes_are_told_apart_by_their_handouts_names(course):
    course.enrol("id,name\n1,Wei Zhang\n2,Wei Zhang\n")
    for student in "12":
        course.release().hand_in(student, course.handout(student).name)
    assert list(course.outcomes().values()) == [("ok", "4")] * 2


@pytest.mark.parametrize("older_sheet", [False, True])
def test_swapped_handouts_are_accepted_on_the_numbers_received(course, capsys, older_sheet):
    for owner, sender in [("007", "Bo Birch"), ("7", "Zoë Ash")]:
        cells = nbformat.read(course.handout(owner), 4).cells
        exec(next(cell.source for cell in cells if "Your own numbers" in cell.source), n := {})
        path = f"{sender}_1_assignsubmission_file/a.ipynb"
        course.hand_in(owner, path, q1=f"share = {n['late'] / n['buses']}", q3=f"By {sender}.")
    assert list(course.outcomes().values())[:2] == [("wrong notebook", "")] * 2
    assert "yes under accept" in capsys.readouterr().out
    if older_sheet:
        sheet = course.sheet("whose")
        sheet.delete_cols(6)
        course.save(sheet, "whose")
        course.grade()
    sheet = course.sheet("whose")
    assert sheet["F1"].value == "accept"
    sheet["F2"], sheet["F3"] = "Yes", "perhaps"
    course.save(sheet, "whose")
    with pytest.raises(SystemExit, match="row 3: under accept"):
        course.grade()
    sheet["F3"] = "no"
    course.save(sheet, "whose")
    assert list(course.outcomes().values())[:2] == [("wrong notebook", ""), ("ok", "4")]
    assert "numbers of 007" in course.grade()["7"]["notes"]
    assert "By Bo Birch." in course.feedback("7") and "Zoë" not in course.feedback("7")
    assert "also wrote elsewhere" not in course.page("written.html")


def test_the_instructors_sheet_is_copied_before_a_row_is_added(course):
    course.hand_in("007", "Zuzu A_12_assignsubmission_file/work.ipynb")
    course.grade()
    sheet = course.sheet("whose")
    sheet["H2"] = CellRichText("Ask ", TextBlock(InlineFont(b=True), "Zuzu"))  # openpyxl drops it.
    course.save(sheet, "whose")
    edited = (course.marks / "whose.xlsx").read_bytes()
    course.hand_in("7", "Bobo B_13_assignsubmission_file/work.ipynb")
    course.grade()
    course.grade()
    assert [path.read_bytes() for path in course.marks.glob("whose-backup-*")] == [edited]
