import warnings

import pandas as pd
import pytest

from coursekit import read_table
from coursekit.studies.tables import limits

pytestmark = pytest.mark.filterwarnings("ignore:.*does not record its encoding")
CLEAN = "id,arm,score\n007,None,3.5\n012,Zoë,\n130,None,-1204.25\n"
EXPECTED = pd.DataFrame(
    {"id": ["007", "012", "130"], "arm": ["None", "Zoë", "None"], "score": [3.5, None, -1204.25]}
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("Zoë,", "Zoë,n/a"),
        CLEAN.replace("Zoë,", "Zoë,."),
        CLEAN.replace("-1204.25", '"−1,204.25"'),
        CLEAN.rstrip(),
        "Reading trial\nExported in May,,\n\n" + CLEAN,
        "sep=;\nid;arm;score\n007;None;3,5\n012;Zoë;NA\n130;None;-1.204,25\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    pd.testing.assert_frame_equal(read(content), EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["José", "größe", "Søren", "São João", "O’Brien", "£ or €", "°C"])
def test_a_short_file_keeps_its_accents(read, word, encoding):
    assert read(f"id,name\n1,{word}\n", encoding).to_dict("list") == {"id": [1], "name": [word]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le"])
@pytest.mark.parametrize("place", [249_999, 250_000, 499_999, 900_000])
def test_one_accent_late_in_a_long_file(read, place, encoding):
    # Before the accent come the letters that a GIF image starts with.
    opening = "name\n".ljust(250_000, "x") + "GIF89a".ljust(place, "x")
    for accent in (place, place + 10):
        lines = opening[:accent] + "é\nRenee\n"
        assert read(lines, encoding).name.str[-1].tolist() == ["é", "e"]


def test_a_late_row_in_another_encoding_is_shown(tmp_path):
    path = tmp_path / "joined.csv"
    path.write_bytes(("id,arm\n" + "1,traité\n" * 99_000).encode() + "2,témoin\n".encode("cp1252"))
    with pytest.raises(ValueError, match="near '.*t�moin.*' is not in the same encoding"):
        read_table(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 cells"),
        ('a,b\n1,"open\n2,x\n3,y\n', "row 2 opens a quotation mark"),
        ("\x00\x01\x02\x03\x00\x00\x05" * 50, "neither text nor"),
    ],
)
def test_a_broken_file_is_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(151_000_000)
    with pytest.raises(ValueError, match="151 MB, and the limit is 150 MB"):
        read_table(tmp_path / "huge.csv")


def test_row_numbers_from_r_or_pandas(read):
    assert read(",score\n1,5\n2,6\n").to_dict("list") == {"column 1": [1, 2], "score": [5, 6]}


def test_too_many_lines_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    with pytest.raises(ValueError, match="4 lines, and the limit is 3"):
        read("a\n1\n2\n3\n")


@pytest.mark.parametrize(
    "rows",
    [
        'b,"slow,2\nc,ok,3\nd,said "hm",4\n',
        'b,"slow,2\nc,"ok, fine",3\n',
        'b,"slow,2\nc,ok,3\nd,6 ft 2",4\n',
        'b,",2\nc,",3\n',
        'b,ok,"2\n',
    ],
)
def test_a_stray_quotation_mark_is_refused_by_row(read, rows):
    with pytest.raises(ValueError, match="row 3 opens a quotation mark"):
        read('who,note,score\na,"two\nlines",1\n' + rows)


def test_a_quotation_mark_inside_a_cell_is_text(read):
    assert read('a,b\n6 ft 2",1\nsaid "no",2\n').a.tolist() == ['6 ft 2"', 'said "no"']


@pytest.mark.parametrize("rule", ["---,---", "-,-", "--,--", "----------", "===,===", ":--,--:"])
def test_a_ruled_line_is_not_a_row(read, rule):
    assert read(f"a,b\n{rule}\nx,1\n-----\n").to_dict("list") == {"a": ["x"], "b": [1]}


@pytest.mark.parametrize("options", [{}, {"first_row": 3}])
@pytest.mark.parametrize("rows", [1, 2, 30])
def test_qualtrics_headers_are_skipped(read, rows, options):
    top = 'Who,Q1\nName,How old?\n"{""ImportId"":""who""}","{""ImportId"":""QID1""}"\n'
    assert read(top + "Al,30\n" * rows, **options).Q1.tolist() == [30] * rows


def test_columns_of_one_name_are_numbered(read):
    assert list(read("a,b,a,a (1)\n1,2,3,4\n")) == ["a (2)", "b", "a (3)", "a (1)"]
    assert read("a,a\n1,2\n").to_dict("list") == {"a (1)": [1], "a (2)": [2]}
    assert list(read("a,a\n1,2\n", names=["pre", "post"])) == ["pre", "post"]


@pytest.mark.parametrize("plain_rows", [0, 30_000])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", "Łódź Kraków Gdańsk"),
        ("cp1250", "muž žena"),
        ("cp1250", "Győr Pécs Gödöllő Hódmezővásárhely"),
        ("cp1251", "да нет"),
        ("cp1251", "Київ Львів"),
        ("cp1254", "İstanbul Muğla"),
        ("cp1252", "España Muñoz"),
        ("cp1252", "naïve"),
        ("cp1252", "à"),
        ("cp1252", "è"),
        ("cp1252", "lunedì martedì"),
    ],
)
def test_a_windows_encoding_is_recognised(read, encoding, words, plain_rows):
    cells = ["Smith"] * plain_rows + words.split()
    content = "name,score\n" + "".join(f"{cell},50.25\n" for cell in cells)
    assert read(content, encoding).name.tolist() == cells


WESTERN = """1º|2º 1ª|2ª 3ºA|3ºB 37ºC Nº °C µg £3|£45 ¥100 €5 ±2 1½|2¼ m² cm³ 6÷2 ¡Sí! Núñez
ñ Ñ ø å æ È Vietnã|Ucrânia Cauã Mêda Giosuè Bøe Ýr Guðrún sœur où größe città|più"""


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("words", WESTERN.split())
def test_a_few_western_accents_are_not_taken_for_others(read, words, rows):
    cells = words.split("|") * rows
    content = "name,score\n" + "".join(f"{cell},50.25\n" for cell in cells)
    assert read(content, "cp1252").name.tolist() == cells


@pytest.mark.parametrize(
    ("encoding", "word", "shown"),
    [("cp1250", "Toruń", "ñ"), ("cp1250", "Győr", "õ"), ("mac_roman", "José", "Ž")],
)
def test_a_guessed_encoding_is_shown_and_can_be_named(read, encoding, word, shown):
    content = f"id,name\n1,{word}\n"
    with pytest.warns(UserWarning, match=f"read as cp1252.*: {shown}\\. .*{encoding}") as caught:
        read(content, encoding)
    assert caught[0].filename.endswith("conftest.py")
    with warnings.catch_warnings(action="error"):
        assert read(content, encoding, encoding=encoding).name[0] == word
        assert read(content, "utf-8").name[0] == read(content, "utf-16").name[0] == word


@pytest.mark.parametrize("ending", ["\x1a", "\r\n\x1a", "\r\n\x1a\r\n"])
def test_the_end_of_file_mark_of_dos_is_no_cell(read, ending):
    assert read("a,b\r\nx\x1ay,2" + ending).to_dict("list") == {"a": ["x\x1ay"], "b": [2]}


def test_spaces_round_and_inside_a_cell_of_several_lines(read):
    assert read('a,b,c\n "x \ny" , 1, "z\nw" \n').iloc[0].tolist() == ["x \ny", 1, "z\nw"]


def test_a_very_long_cell(read):
    assert len(read('a,b\n"' + "word " * 100_000 + 'x",1\n').a[0]) == 500_001
