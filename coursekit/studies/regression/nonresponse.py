"""Questions about values that may stand for no answer. None is ever deleted here."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from coursekit.studies.regression.columns import Mask, plain
from coursekit.studies.tables.cells import MISSING_CODES, RARER_CODES, non_answers
from coursekit.validate import Array, show

ValueLabels = dict[str, dict[str, str]]  # for each of a file's columns, each value's label


def check_labels(data: pd.DataFrame, column: pd.Series, kept: Mask, genuine: set[str]) -> None:
    """Refuse values that the file labelled as non-answers, even if since renamed or recoded."""
    file: ValueLabels = json.loads(data.attrs.get("value_labels", "{}"))
    if not file:
        return
    name = str(column.name)
    for source, suspects, blanked in _sources(data, column, kept, file):
        asked = {value: label for value, label in suspects.items() if not {value, label} & genuine}
        if not asked:
            continue
        labels = list(dict.fromkeys(asked.values()))
        where = column if blanked == name else data[blanked]
        cells = [cell for cell in where.dropna().unique().tolist() if plain(cell) in asked]
        cells = cells or labels  # They have been recoded, so the advice is for the file as read.
        step = f"data[{blanked!r}] = data[{blanked!r}].mask(data[{blanked!r}].isin({cells}))"
        # missing= applies to every column, and in another the same label may be a real answer.
        uses = Counter(label for each in file.values() for label in each.values())
        if all(uses[label] == 1 for label in labels):
            step += f", or read the file with missing={labels}"
        made = "" if source == name else f", which seems to come from {source!r},"
        raise ValueError(
            f"Column {name!r}{made} has values that the file labels {asked}, which may not be "
            f"answers. If they are missing, blank them before any recoding: {step}. If they are "
            f"real, give genuine={ {name: cells} }."
        )


def _sources(
    data: pd.DataFrame, column: pd.Series, kept: Mask, file: ValueLabels
) -> Iterator[tuple[str, dict[str, str], str]]:
    """Each of the file's columns that this may come from, its suspects, and where to blank them."""
    name, held = str(column.name), _values(column[kept])
    for source in [name] if name in file else file:
        labels = file[source]
        suspects = non_answers(labels)
        if source == name and all(value == label for value, label in labels.items()):
            # It was a factor. If it is now numbers, the level may have become one of them.
            gone = len(held) < len(labels) and (column.isna().any() or len(held) > 2)
            if column.dtype.kind in "biuf" and not gone:
                yield source, suspects, name
        if source == name or source not in data:
            yield source, {value: suspects[value] for value in suspects if value in held}, name
        elif suspects and _is_function(column[kept], data[source][kept]):
            there = _values(data[source][kept])
            yield source, {value: suspects[value] for value in suspects if value in there}, source


def _values(column: pd.Series) -> set[str]:
    return set(map(plain, column.dropna().unique()))


def _is_function(column: pd.Series, source: pd.Series) -> bool:
    """Whether it is a copy, or the source fixes it in more rows than chance would explain."""
    pairs = pd.DataFrame({"from": source.to_numpy(), "to": column.to_numpy()}).dropna()
    distinct = pairs.drop_duplicates()
    recoded = distinct["from"].is_unique and len(pairs) - len(distinct) >= 10
    return recoded or column.equals(source)


def check_codes(name: str, values: Array, genuine: set[str]) -> None:
    """Refuse a usual code for "missing" that lies far outside the rest of its column.

    Far is over half the rest's range away. For -9, -99 and so on, any column that is otherwise
    never negative will do, if the gap is over an SD.
    """
    if not {values.min(), values.max()} & {*MISSING_CODES, *RARER_CODES}:
        return
    distinct, counts = np.unique(values, return_counts=True)
    codes = np.isin(distinct, MISSING_CODES + RARER_CODES)
    codes[codes] = [plain(code) not in genuine for code in distinct[codes]]
    suspect = codes & (np.isin(distinct, MISSING_CODES) | (counts >= 3))
    rest = distinct[~codes]  # A stray 98 must not make 99 look ordinary.
    if len(rest) < 2:
        return
    for code, count in zip(distinct[suspect], counts[suspect], strict=True):
        gap = max(rest[0] - code, code - rest[-1])
        negative = code <= -9 and rest[0] >= 0 and gap > min(rest.std(), 90)
        if negative or gap > max(np.ptp(rest) / 2, 2.5):
            found = distinct[codes & (abs(distinct - code) <= 2)].astype(int).tolist()
            raise ValueError(
                f"Column {name!r} has {count} value(s) of {code:.0f}, a usual code for missing, "
                f"and the rest run from {show(rest[0])} to {show(rest[-1])}. If they are missing, "
                f"blank them first: data[{name!r}] = data[{name!r}].mask(data[{name!r}]"
                f".astype(float).isin({found})). If they are real, give genuine={ {name: found} }."
            )


def check_blanks(column: pd.Series, blank: Mask, family: str, event: object) -> None:
    """Refuse an outcome whose blanks may mean "no" or "none", which it never says otherwise."""
    if family == "normal" or not blank.any():
        return
    name, held = column.name, {plain(cell).casefold() for cell in column[~blank].unique()}
    only_events = family == "binary" and len(held) == 1 and (held != {"0"} or event in (0, "0"))
    if only_events or (family == "count" and "1" in held and "0" not in held):
        cells, first = f"data[{name!r}].astype(object)", plain(column[~blank].iloc[0])
        if spaces := column[blank].dropna().unique().tolist():
            cells += f".replace({spaces}, None)"
        fill = f"('no event'), with event={first!r}" if only_events else "(0)"
        raise ValueError(
            f"Column {name!r} has {blank.sum()} blank(s), and no row without an event. If a blank "
            f"means that there was none, say so: data[{name!r}] = {cells}.fillna{fill}. If it "
            f"means unknown, leave those rows out: data = data[{cells}.notna()]."
        )
