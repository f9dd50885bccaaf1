"""Dates, however they are held, as instants and as each row's place among them.

`read_dates` takes only what has one reading: dates, periods, and text in the order of ISO 8601.
Text such as "01/02/2024" has two, so it is refused wherever the user asks for an order of time.
`guess_ranks` reads it for the checks alone, to tell when the rows or the splits ignore that order.
"""

import re
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from .._typing import Array
from .labels import encode
from .validation import to_numpy

# A whole line, as the time on the clock and its zone. Ids such as "1001-02" are written like
# months, so a month with no day must lie from 1600 to 2299. Those years are a judgement.
ISO_DATE = re.compile(
    r"^(\d{4}-\d\d-\d\d(?:[ T][\d:.]+|$)|(?:1[6-9]|2[0-2])\d\d-\d\d$)"
    r" ?([+-]\d\d(?::?\d\d){0,2})?(?:Z| ?UTC)?$",
    re.MULTILINE | re.ASCII,
)
# A day as three numbers in any order, and a clock as hours, minutes, seconds and half of the day.
LOCAL_DATE = re.compile(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})(?= |$)", re.ASCII)
LOCAL_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))? ?([AP]M)?", re.ASCII | re.IGNORECASE)
# The places of the year, the month and the day among those three numbers.
READINGS = (2, 1, 0), (2, 0, 1), (0, 1, 2)

PARSE_DATES = "Convert the text to real dates, as with pandas.to_datetime(..., format=...)."


class Timeline(NamedTuple):
    """The order in time of some rows."""

    ranks: Array  # (n_rows,): each row's place among the distinct times
    instants: Array | None = None  # (n_times,): those times in rising order, if they are dates


def looks_like_date(value: Any) -> bool:
    """Tell whether a value is a date, a pandas period, or text that is written like a date.

    It is a first look, which spares reading the columns that hold something else.
    """
    return _has_one_reading(value) or (isinstance(value, str) and bool(LOCAL_DATE.match(value)))


def _has_one_reading(value: Any) -> bool:
    if isinstance(value, str):
        return bool(ISO_DATE.match(value.replace("/", "-")))
    return isinstance(value, date | np.datetime64) or hasattr(value, "to_timestamp")  # a period


def read_dates(values: Any) -> Timeline | None:
    """Return the order of a column's instants, or None unless every entry is a date.

    Entries that spell one instant differently share a rank. A time with no zone counts as UTC.
    """
    if not _has_one_reading(_first(values)) or not (found := _distinct(values)):
        return None
    codes, distinct = found
    if (instants := _as_instants(distinct)) is None:
        return None
    instants, ranks = np.unique(instants, return_inverse=True)
    return Timeline(ranks[codes], instants)


def guess_ranks(values: Any) -> Array | None:
    """Return the order of text such as "31/01/2024", or None unless every entry is of that kind.

    Where the day or the month may come first, the reading that leaves the rows most nearly in order
    is taken, so that rows in the order of time are never said to be out of it.
    """
    first = _first(values)
    if _has_one_reading(first) or not looks_like_date(first) or not (found := _distinct(values)):
        return None
    codes, distinct = found
    # Even where every text differs, the days and the clocks repeat, so each is read only once.
    texts = list(map(str, np.asarray(distinct, object).tolist()))
    days, clocks = (
        encode("dates", np.array([text.partition(" ")[part] for text in texts], object))
        for part in (0, 2)
    )
    matches = [match.groups() for day in days.values if (match := LOCAL_DATE.fullmatch(day))]
    if len(matches) < len(days.values):
        return None
    numbers = np.array(matches).astype(np.int64).T
    seconds = np.array(list(map(_seconds_of_day, clocks.values)))[clocks.codes]
    orders = []
    for year, month, day in ([numbers[place] for place in places] for places in READINGS):
        # A year of two digits would let in ids and versions, such as "1.2.10".
        if ((year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
            keys = ((year * 12 + month) * 31 + day)[days.codes] * 86_400 + seconds
            orders.append(np.unique(keys, return_inverse=True)[1][codes])
    return min(orders, key=lambda ranks: abs(np.diff(ranks)).sum(), default=None)


def _seconds_of_day(clock: str) -> int:
    """Return the seconds since midnight of text such as "9:30 PM", or 0 if it holds no time."""
    if not (match := LOCAL_CLOCK.match(clock)):
        return 0
    hours, minutes, seconds = (int(digits or 0) for digits in match.groups()[:3])
    if half := match[4]:
        hours = hours % 12 + 12 * (half.upper() == "PM")
    return (hours * 60 + minutes) * 60 + seconds


def _first(values: Any) -> Any:
    """Return the first entry of a column in any container, or None if it has none."""
    return next(iter(to_numpy(values[:1])), None)


def _distinct(values: Any) -> tuple[Array, Any] | None:
    """Return each entry's code and the distinct entries, or None if any is missing."""
    if hasattr(values, "factorize"):  # pandas does this without an object for each date
        codes, distinct = values.factorize()
        return (codes, distinct) if codes.min() >= 0 else None
    array = to_numpy(values)
    if array.dtype.kind == "M":  # which is sorted as fast as its distinct values are found
        return None if np.isnat(array).any() else (np.arange(len(array)), array)
    try:
        encoded = encode("dates", array.astype(object, copy=False))
    except (TypeError, ValueError):  # some are missing, or of another kind
        return None
    return encoded.codes, np.fromiter(encoded.values, object)


def _as_instants(dates: Any) -> Array | None:
    """Convert an array or a pandas index to datetime64, or return None if an entry is no date."""
    if hasattr(dates, "to_timestamp"):  # periods
        dates = dates.to_timestamp()
    if getattr(dates, "tz", None):
        dates = dates.tz_convert(None)
    if (array := np.asarray(dates)).dtype.kind == "M":
        return array
    if hasattr(array[0], "to_timestamp"):  # periods, as objects
        array = np.array([getattr(period, "start_time", None) for period in array])
    # `str` writes any other kind of date as ISO text.
    return _parse(list(map(str, array.tolist())))


def _parse(texts: list[str]) -> Array | None:
    """Return the instants of ISO text, or None if any text is no date."""
    # One search through all the lines is several times as fast as a search of each.
    fields = ISO_DATE.findall("\n".join(texts).replace("/", "-"))
    if len(fields) != len(texts):
        return None
    try:
        clocks = np.array([clock for clock, _ in fields], "datetime64[us]")
    except ValueError:
        return None
    # numpy would apply the offsets too, but warns of each one.
    zones = [zone for _, zone in fields]
    offsets = {zone: _seconds_ahead(zone) for zone in set(zones)}
    instants: Array = clocks - np.array([offsets[zone] for zone in zones]).astype("timedelta64[s]")
    return instants


def _seconds_ahead(zone: str) -> int:
    """Return an offset from UTC, such as "+05:30", "-0800" or "", in seconds."""
    parts = zip(re.findall(r"\d\d", zone), (3600, 60, 1), strict=False)
    seconds = sum(int(digits) * unit for digits, unit in parts)
    return -seconds if zone.startswith("-") else seconds
