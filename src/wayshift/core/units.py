"""Units of time, length and speed, by the words that people write for them."""

from datetime import datetime, timedelta

HOUR, DAY = 3600.0, 86_400.0  # in seconds
EPOCH = datetime(1970, 1, 1)  # from which a local clock's seconds count
CALENDAR = 1e8  # seconds: smaller times count from some midnight, and are no dates

_TIMES = {
    0.001: ("ms", "msec", "millis", "millisecond", "milliseconds"),
    1.0: ("s", "sec", "secs", "second", "seconds"),
    60.0: ("min", "mins", "minute", "minutes"),
    3600.0: ("h", "hr", "hrs", "hour", "hours"),
}
_LENGTHS = {
    0.001: ("mm",),
    0.01: ("cm",),
    0.3048: ("ft", "foot", "feet"),
    1.0: ("m", "metre", "metres", "meter", "meters"),
    1000.0: ("km", "kilometre", "kilometres", "kilometer", "kilometers"),
    1609.344: ("mi", "mile", "miles"),
}
_SPEEDS = {
    "km/h": ("kph", "kmh", "kmph", "kmhr", "kmperh", "kmperhour"),
    "mph": ("mph", "mih", "milesperhour"),
    "m/s": ("mps", "ms", "mpers", "msec"),
}
METRES_PER_SECOND = {"km/h": 1 / 3.6, "mph": 0.44704, "m/s": 1.0}
SPEED_WORDS = {word: unit for unit, words in _SPEEDS.items() for word in words}
SECONDS_IN = {word: seconds for seconds, words in _TIMES.items() for word in words}
METRES_IN = {word: metres for metres, words in _LENGTHS.items() for word in words}


def time_unit(word: str) -> str | None:
    """The name of the unit of time that `word` spells: ms, s, min or h."""
    seconds = SECONDS_IN.get(_plain(word))
    return _TIMES[seconds][0] if seconds else None


def length_unit(word: str) -> str | None:
    """The name of the unit of length that `word` spells, such as m, km or mi."""
    metres = METRES_IN.get(_plain(word))
    return _LENGTHS[metres][0] if metres else None


def speed_unit(word: str) -> str | None:
    """The name of the unit of speed that `word` spells: km/h, mph or m/s."""
    return SPEED_WORDS.get("".join(filter(str.isalpha, word.lower())))


def conversion(unit: str, wanted: str) -> float | None:
    """How many of `wanted` make one `unit`, or None if they do not measure the same thing."""
    unit, wanted = _plain(unit), _plain(wanted)
    for sizes in (SECONDS_IN, METRES_IN):
        if unit in sizes and wanted in sizes:
            return sizes[unit] / sizes[wanted]
    return 1.0 if unit == wanted else None


def _plain(word: str) -> str:
    return word.strip().rstrip(".").lower()


def datetime_at(seconds: float) -> datetime:
    """The date and time that a local clock's seconds stand for."""
    return EPOCH + timedelta(seconds=seconds)
