import re
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from coursekit.tables.shapes import LONGEST_COMPARED, distinct_shapes, shape

# Cells that differ only at their ends, on either side of each length at which bytes are compared.
cells = st.builds(
    lambda length, end: "7" * length + end,
    st.sampled_from([0, 1, 6, 7, 8, 15, 16, 22, 23, 24, 30]),
    st.text("05.é", max_size=2),
)


def plain_shape(cell):
    return re.sub(r"(?<=\d)0|[2-9]", "1", cell)


@given(st.lists(st.tuples(cells, cells, cells), min_size=1), st.sampled_from([[0, 1, 2], [2], [0]]))
def test_every_shape_is_found_in_its_own_column(rows, places):
    data = "".join(";".join(row) + "\n" for row in rows).encode()
    expected = {(place, plain_shape(row[place]).encode()) for row in rows for place in places}
    assert set(distinct_shapes(data, ";", 3, places)) == expected


def test_shapes_that_share_a_slot_are_all_found():
    words = ["".join(letters) for letters in product("abcdefghij", repeat=5)]
    found = distinct_shapes("\n".join([*words, ""]).encode(), ";", 1, [0])
    assert sorted(cell.decode() for _, cell in found) == words


def test_a_cell_is_not_taken_for_the_start_of_a_longer_one():
    cells = [b"a" * LONGEST_COMPARED, b"a" * LONGEST_COMPARED + b"b"]
    assert [cell for _, cell in distinct_shapes(b"\n".join([*cells, b""]), ";", 1, [0])] == cells


def test_only_a_zero_that_starts_a_run_is_kept():
    assert [shape(cell) for cell in ("0.25", "407.03", "007", "")] == ["0.11", "111.01", "011", ""]
