"""Decide which columns are numbers, and which decimal mark each uses."""

import re
from collections.abc import Iterator

from coursekit.tables.cells import NUMBER, OTHER_MARK, Missing, is_number
from coursekit.tables.grid import STORED, Grid
from coursekit.tables.shapes import shape

OPENING_ROWS = 100
ID = re.compile(r"(.*[\W_])?(?i:id)|.*[a-z](ID|Id)")
OPTIONS = {str(option) for option in range(1, 31)}


def find_marks(
    body: Grid, names: dict[int, str], missing: Missing, decimal: str | None
) -> tuple[dict[int, str], set[str]]:
    """The decimal mark of each column in which every cell is a number or missing, and the
    spellings of "missing" that those columns use."""
    gaps = {gap: shape(gap) for gap in missing.among_numbers if not is_number(gap)}
    rows = [body.row(number + 1) for number in range(min(len(body), 5))]
    # The first cells spare a search through most columns of words.
    places = [p for p in names if all(row[p] in gaps or is_number(row[p]) for row in rows)]
    found = body.shapes(places)
    seen = set[str]().union(*found.values())
    used = {gap for gap in gaps if gaps[gap] in seen}
    blanks = {gaps[gap] for gap in used}
    shapes = {place: found[place] - blanks for place in places}
    for place in places:
        # A code with digits in it, such as x9, has the same shape as the word x8.
        if coded := {gaps[gap] for gap in used if gaps[gap] != gap} & found[place]:
            shapes[place] |= coded.intersection(map(shape, set(_typed(body, place)) - used))
    with_commas = [place for place in places if any("," in cell for cell in shapes[place])]
    opening = {place: cells - gaps.keys() for place, cells in _opening(body, with_commas).items()}
    return _choose_marks(body, names, shapes, opening, decimal), used


def _opening(body: Grid, places: list[int]) -> dict[int, set[str]]:
    """The distinct cells at the top of each of these columns."""
    rows = [body.row(n + 1) for n in range(min(len(body), OPENING_ROWS))] if places else []
    return {place: {row[place] for row in rows} for place in places}


def _choose_marks(
    body: Grid,
    names: dict[int, str],
    shapes: dict[int, set[str]],
    opening: dict[int, set[str]],
    decimal: str | None,
) -> dict[int, str]:
    places = list(shapes)
    possible = {p: _possible_marks(names[p], shapes[p], decimal) for p in places}
    if decimal:
        return {place: decimal for place in places if possible[place]}
    lists = [p for p in opening if possible[p] == [","] and _may_list(opening[p], body.separator)]
    proven = {possible[p][0] for p in places if len(possible[p]) == 1 and p not in lists}
    marks = {}
    for place in places:
        if place in lists and proven == {"."}:
            continue
        if place in lists and not proven and _likely_list(opening[place], body.separator):
            example = min(cell for cell in opening[place] if "," in cell)
            raise ValueError(
                f"in column {names[place]!r}, {example} could be a decimal or a list of "
                'choices. Pass decimal="," for the first, or decimal="." for the second.'
            )
        if len(possible[place]) == 1:
            marks[place] = possible[place][0]
        elif possible[place]:
            mark = _settle(shapes[place], proven, body.separator)
            if mark is None:
                raise _two_readings(names[place], _typed(body, place))
            marks[place] = mark
    return marks


def _possible_marks(name: str, shapes: set[str], decimal: str | None) -> list[str]:
    # As numbers, the ids 1.1 and 1.10 would be one, and 12E3 would be 12000.
    if ID.fullmatch(name) and not all(re.fullmatch(r"-?\d+(\.0)?", cell) for cell in shapes):
        return []
    return [mark for mark in decimal or ".," if all(map(NUMBER[mark].fullmatch, shapes))]


def _may_list(cells: set[str], separator: str) -> bool:
    """Whether these could be answers to "tick all that apply", such as 1,2 and 3. If so they
    are no proof of a decimal comma, which would turn another column's 1.250 into 1250."""
    answers = [cell.split(",") for cell in cells]
    if not any("," in cell for cell in cells) or (len(cells) == 1 and separator != ","):
        return False
    return all(len(OPTIONS.intersection(answer)) == len(answer) for answer in answers)


def _likely_list(cells: set[str], separator: str) -> bool:
    """Whether a column that may be a list looks enough like one to ask."""
    pairs = [tuple(map(int, cell.split(","))) for cell in cells if "," in cell]
    if all(second in (5, 25) for _, second in pairs):  # Halves and quarters.
        return False
    # Other separators are what people with decimal commas use, so it takes more to doubt them.
    return separator == "," or (len(pairs) < len(cells) and all(a < b for a, b in pairs))


def _settle(shapes: set[str], proven: set[str], separator: str) -> str | None:
    """The mark of a column that either mark could read, if the rest of the file shows it."""
    used = {mark for mark in OTHER_MARK if any(mark in cell for cell in shapes)}
    if not used:
        return min(proven, default=".")
    if separator == "," and used == {"."}:
        return None if proven == {","} else "."
    return min(proven) if len(proven) == 1 else None


def _typed(body: Grid, place: int) -> Iterator[str]:
    cells = (body.raw(number + 1)[place] for number in range(len(body)))
    return (body.text([cell])[0] for cell in cells if not cell.startswith(STORED))


def _two_readings(name: str, cells: Iterator[str]) -> ValueError:
    cell = next(cell for cell in cells if is_number(cell) and ("." in cell or "," in cell))
    mark = "." if "." in cell else ","
    return ValueError(
        f"in column {name!r}, {cell} could be a decimal or the whole number "
        f'{cell.replace(mark, "")}. Pass decimal="{mark}" for the first, '
        f'or decimal="{OTHER_MARK[mark]}" for the second.'
    )
