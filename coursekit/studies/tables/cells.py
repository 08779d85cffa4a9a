"""How numbers and missing values are spelled, and how cells become columns of numbers or words."""

import re
from collections.abc import Iterable
from string import ascii_letters

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coursekit import progress

DASHES = {"-", "--", "–", "—"}
MISSING_OR_WORD = {"NA", "N/A", "n/a", "NaN", "nan", "NULL"}
MISSING = {
    *("", "<NA>", *MISSING_OR_WORD),
    # Spreadsheets' errors. SPSS writes #NULL! for a missing value.
    *("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"),
    *("#NV", "#N/D", "#N/B", "#NUL!", "#NULO!", "#¡NULO!", "#LEEG!", "#WERT!", "#VALEUR!"),
    # Stata's and SAS's.
    *(".", "._", *(f".{letter}" for letter in ascii_letters)),
}
# Among words these could be a name or a category. "None" is in neither set: it can mean zero.
MISSING_AMONG_NUMBERS = {"na", "N.A.", "n.a.", "NAN", "null", "..", "?", *DASHES}
# What may stand for no answer. These raise questions, and are never taken as missing.
NINES = [99, 999, 9999, 99999, 999999]
MISSING_CODES = [-9, *NINES, *(-code for code in NINES)]
# These are also ordinary values, so they are suspected only when they recur.
RARER_CODES = [-1, -7, -8, 9, 77, 88, 97, 98, 777, 888, 997, 998, -77, -88, -97, -98, -888, -998]
RARER_CODES += [7777, 8888, 9997, 9998]
# A label on one of these is suspect in any language.
LABELLED_CODES = {str(code) for code in MISSING_CODES + RARER_CODES if abs(code) > 9}
NO_ANSWER = re.compile(
    r"(?<!no )\b(missing|refus\w*|declined?|unknown|unsure|undecided|skip(ped)?|inap\w*|invalid"
    r"|d/?k|dk/?(na|rf)|n[/.]?a|niu|iap|non.?respon\w+|unanswered|lost to|prefer\w* not|rather not"
    r"|(do(es)?|did|can|could|would|wo)( ?not|n?.?t) (know|say|tell|recall|remember|answer|apply"
    r"|choose)|no (answer|response|reply|data|opinion|information)|not (applicable|answered|asked"
    r"|ascertained|assessed|available|done|given|in universe|known|measured|recorded|reported"
    r"|specified|stated|sure)"
    # Spanish, Portuguese, French, Italian, German and Dutch.
    r"|ns/n[cr]|n(o|ão) (sabe|sei|contesta|responde\w*|aplica)|ne sai[st] pas|nsp|sans réponse"
    r"|non (sa|so|risponde)|wei(ß|ss) nicht|keine angabe|verweigert|weet niet|geen antwoord)\b",
    re.IGNORECASE,
)
SPACERS = " \u00a0\u202f\u2009'’"
OTHER_MARK = {".": ",", ",": "."}


def _pattern(decimal: str) -> re.Pattern[str]:
    # A leading zero, or more digits than a float holds, marks an id and not a number.
    whole = rf"0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{OTHER_MARK[decimal]}{SPACERS}]\d{{3}}){{1,4}}"
    number = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+−]?(?:{number})(?:[eE][-+]?\d{{1,3}})?", re.ASCII)


NUMBER = {mark: _pattern(mark) for mark in OTHER_MARK}
PLAIN = {mark: str.maketrans(mark + "−", ".-", OTHER_MARK[mark] + SPACERS) for mark in OTHER_MARK}


class StoredNumber(str):
    """A cell that a workbook holds as a number, so that its decimal mark is not in doubt."""

    __slots__ = ()


def is_number(cell: str) -> bool:
    return bool(NUMBER["."].fullmatch(cell) or NUMBER[","].fullmatch(cell))


def as_float(cell: str, mark: str) -> float:
    return float(cell.translate(PLAIN[mark]))


def as_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def non_answers(labels: dict[str, str]) -> dict[str, str]:
    """Those of a column's labelled values that may not be answers."""
    return {v: s for v, s in labels.items() if NO_ANSWER.search(s) or v in LABELLED_CODES}


class Missing:
    """What stands for a missing value: the usual spellings, and the user's own codes."""

    def __init__(self, codes: Iterable[str | float] | float) -> None:
        listed = [codes] if isinstance(codes, str) or not isinstance(codes, Iterable) else codes
        self.named = {as_text(code).strip() for code in listed}  # The words that the user gave.
        self.words = MISSING | self.named
        self.among_numbers = self.words | MISSING_AMONG_NUMBERS
        # A code of -99 also covers -99.0 and -99,00.
        self.numbers = [as_float(word, ".") for word in self.named if NUMBER["."].fullmatch(word)]


Columns = dict[str, list[str]]
Floats = NDArray[np.float64]

ID = re.compile(r"(.*[\W_])?(?i:id)|.*[a-z](ID|Id)")
CAPITALS = re.compile(r"(?!TRUE|FALSE)[A-Z]{2,}")
CHOICES = {str(choice) for choice in range(1, 31)}


def type_columns(
    columns: Columns, verbatim: set[str], missing: Missing, decimal: str | None, separator: str
) -> pd.DataFrame:
    gaps = missing.among_numbers
    free = {name: cells for name, cells in columns.items() if name not in verbatim}
    # A column of nothing but dashes or question marks has no numbers for them to be among.
    spellings = {
        name: _spellings(cells, gaps)
        for name, cells in free.items()
        if not gaps.issuperset(cells) or missing.words.issuperset(cells)
    }
    marks = _decimal_marks(spellings, decimal, separator)
    _refuse_doubtful_words(free, set(marks), missing)
    typed: dict[str, NDArray] = {}
    for name, cells in columns.items():
        progress.step()
        if name in marks:
            typed[name] = number_column(_numbers(cells, spellings[name], marks[name]), missing)
            _refuse_doubtful_dashes(name, cells, typed[name], missing)
        else:
            typed[name] = _words(cells, {""} if name in verbatim else missing.words)
    return pd.DataFrame(typed, copy=False)


def number_column(values: Floats, missing: Missing) -> Floats | NDArray[np.int64]:
    """Integers, if all are whole and none is missing."""
    if missing.numbers:
        values = np.where(np.isin(values, missing.numbers), np.nan, values)
    whole = np.array_equal(values, np.rint(values)) and np.all(np.abs(values) < 1e15)
    return values.astype(np.int64) if whole else values


def _spellings(cells: list[str], gaps: set[str]) -> list[str]:
    """The distinct cells that were typed, and are not missing."""
    typed = dict.fromkeys(cell for cell in cells if not isinstance(cell, StoredNumber))
    return [cell for cell in typed if cell not in gaps]


def _numbers(cells: list[str], spellings: list[str], mark: str) -> Floats:
    plain = "\n".join(spellings).translate(PLAIN[mark]).split()  # Far quicker than cell by cell.
    values = dict(zip(spellings, map(float, plain), strict=True))
    return np.array(
        [float(c) if isinstance(c, StoredNumber) else values.get(c, np.nan) for c in cells]
    )


def _words(cells: list[str], gaps: set[str]) -> NDArray[np.object_]:
    words = (as_text(float(cell)) if isinstance(cell, StoredNumber) else cell for cell in cells)
    return np.array([None if word in gaps else word for word in words], object)


def _decimal_marks(spellings: Columns, decimal: str | None, separator: str) -> dict[str, str]:
    """The decimal mark of each column in which every cell is a number."""
    possible = {name: _possible_marks(name, cells, decimal) for name, cells in spellings.items()}
    possible = {name: marks for name, marks in possible.items() if marks}
    if decimal:
        return possible
    lists = {n for n in possible if possible[n] == "," and _may_be_list(spellings[n], separator)}
    proven = {marks for name, marks in possible.items() if len(marks) == 1 and name not in lists}
    for name in sorted(lists) if not proven else ():
        _refuse_likely_list(name, spellings[name], separator)
    return {
        name: marks if len(marks) == 1 else _settle(name, spellings[name], proven, separator)
        for name, marks in possible.items()
        if not (name in lists and proven == {"."})
    }


def _possible_marks(name: str, cells: list[str], decimal: str | None) -> str:
    # As numbers, the ids 1.1 and 1.10 would be one, and 12E3 would be 12000.
    if ID.fullmatch(name) and not all(re.fullmatch(r"-?\d+(\.0)?", cell) for cell in cells):
        return ""
    return "".join(mark for mark in decimal or ".," if all(map(NUMBER[mark].fullmatch, cells)))


def _may_be_list(cells: list[str], separator: str) -> bool:
    """Whether these could be answers to "tick all that apply", such as 1,2 and 3. If so they
    are no proof of a decimal comma, which would turn another column's 1.250 into 1250."""
    answers = (cell.split(",") for cell in cells)
    ticked = all(len(CHOICES.intersection(answer)) == len(answer) for answer in answers)
    return ticked and (len(cells) > 1 or separator == ",")


def _refuse_likely_list(name: str, cells: list[str], separator: str) -> None:
    pairs = [tuple(map(int, cell.split(","))) for cell in cells if "," in cell]
    if all(second in (5, 25) for _, second in pairs):  # Halves and quarters.
        return
    # Other separators are what people with decimal commas use, so it takes more to doubt them.
    if separator == "," or (len(pairs) < len(cells) and all(a < b for a, b in pairs)):
        raise ValueError(
            f"in column {name!r}, {pairs[0][0]},{pairs[0][1]} could be a decimal or a list of "
            'choices. Pass decimal="," for the first, or decimal="." for the second.'
        )


def _settle(name: str, cells: list[str], proven: set[str], separator: str) -> str:
    """The mark of a column that either mark could read, if the rest of the file shows it."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    only_points = not any("," in cell for cell in marked)
    if not marked or (separator == "," and only_points and proven != {","}):
        return "."
    if len(proven) == 1 and not (separator == "," and only_points):
        return min(proven)
    mark = "." if "." in marked[0] else ","
    raise ValueError(
        f"in column {name!r}, {marked[0]} could be a decimal or the whole number "
        f'{marked[0].replace(mark, "")}. Pass decimal="{mark}" for the first, '
        f'or decimal="{OTHER_MARK[mark]}" for the second.'
    )


def _refuse_doubtful_words(columns: Columns, numeric: set[str], missing: Missing) -> None:
    """NA is also Namibia, North America and noradrenaline, and N/A may be an answer."""
    used = {name: MISSING_OR_WORD.intersection(cells) for name, cells in columns.items()}
    for word in sorted(MISSING_OR_WORD - missing.named):
        holders = [name for name in columns if word in used[name]]
        among_numbers = not numeric.isdisjoint(holders)
        in_words = (name for name in holders if name not in numeric)
        if doubtful := [n for n in in_words if _may_be_level(word, columns[n], among_numbers)]:
            raise ValueError(
                f"in column {doubtful[0]!r}, {word} could be a category or a missing value. "
                f"Pass text={doubtful} for the first, or missing={[word]} for the second."
            )


def _may_be_level(word: str, cells: list[str], among_numbers: bool) -> bool:
    """Whether it looks like the codes beside it, or is common and marks no missing number."""
    others = set(cells) - MISSING_OR_WORD - {""}
    if CAPITALS.fullmatch(word) and sum(map(bool, map(CAPITALS.match, others))) * 2 > len(others):
        return True
    return not among_numbers and cells.count(word) > max(5, len(cells) / 20)


def _refuse_doubtful_dashes(name: str, cells: list[str], values: NDArray, missing: Missing) -> None:
    """Printed tables and Excel's accounting format write 0 as a dash."""
    if dashes := sorted(DASHES.intersection(cells) - missing.named):
        known = values[~np.isnan(values)]
        if len(known) > 1 and 0 < known.min() <= max(1, known.std()):
            raise ValueError(
                f"in column {name!r}, {dashes[0]!r} could be a zero or a missing value. Replace it "
                f"with 0 in the file for the first, or pass missing={dashes} for the second."
            )
