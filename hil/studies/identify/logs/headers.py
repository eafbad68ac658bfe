"""Which column is which, and in what unit, by the words in a header."""

import re
from dataclasses import dataclass

from hil.base.errors import UsageError
from hil.studies.identify.logs.cells import half_width
from hil.studies.identify.logs.column import LEFT_OUT, UNITS, LogOptions

# A degree sign that was not saved as UTF-8 arrives as U+FFFD.
_SPELLINGS = {
    "deg": "deg degs degree degrees dg grad ° º \ufffd",
    "rad": "rad rads radian radians",
    "s": "s sec secs second seconds",
    "ms": "ms msec millis millisecond milliseconds",
    "us": "us µs μs usec micros microseconds",
    "ns": "ns nsec nanoseconds",
    "min": "min mins minute minutes",
    "h": "h hr hour hours",
    "d": "day days",
    "kn": "kn kt kts knot knots",
    "deg/s": "dps degps",
    "rad/s": "radps",
    "m/s": "mps",
    "km/h": "kph kmh",
    "%": "% pct percent",
    "m": "m",
    "km": "km",
}
_UNIT_WORDS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}

# For each role: its names, best first, and the words that make a column something else.
_NOT_MEASURED = "set setpoint sp desired target ref reference error err steer wind wave wanted"
_ORDERED = "order ordered cmd command commanded demand"
_NOT_MOTION = "dot acc accel acceleration force current"
_NOT_PLACE = "rate speed velo velocity gyro mag"
_NAMES = {
    "time": ("time|t|timestamp|elapsed|datetime|utc|zeit|epoch|clock|date", "zone step delta"),
    "heading": (
        "heading|hdg|hdt|psi|ψ|yaw|gyro|compass|kurs",
        f"{_NOT_MEASURED} {_ORDERED} rate dot velocity acceleration x y z",
    ),
    "rudder": ("rudder|rsa|rud|delta|δ|helm|ruder|ruderwinkel", "rate limit weather bias t time"),
    "yaw_rate": (
        "yaw rate|yawrate|rot|rate turn|turnrate|heading rate|psi dot|r",
        f"{_NOT_MEASURED} {_ORDERED} dot",
    ),
    "speed": (
        "stw|bsp|speed|u|surge|sog",
        f"{_NOT_MEASURED} {_ORDERED} engine shaft prop propeller current sway",
    ),
    "surge": ("surge|u", f"{_NOT_MEASURED} {_ORDERED} {_NOT_MOTION}"),
    "sway": ("sway|vm|v", f"{_NOT_MEASURED} {_ORDERED} {_NOT_MOTION}"),
    "north": ("north|northing|latitude|lat|x", f"{_NOT_MEASURED} {_NOT_MOTION} {_NOT_PLACE}"),
    "east": ("east|easting|longitude|lon|long|y", f"{_NOT_MEASURED} {_NOT_MOTION} {_NOT_PLACE}"),
}


@dataclass(frozen=True)
class Header:
    number: int  # from 1
    text: str

    @property
    def words(self) -> list[str]:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.text).lower()
        return re.findall(r"[^\W\d_º]+|[°º%\ufffd]", spaced)

    @property
    def label(self) -> str:
        return f"column {self.number}" + (f" {self.text!r}" if self.text else "")

    def unit(self, role: str) -> str | None:
        """The unit that the header states. One that the role cannot have comes back as it is."""
        found = [_UNIT_WORDS[word] for word in self.words if word in _UNIT_WORDS]
        for unit in ("/".join(found[-2:]), *reversed(found)):
            if unit in UNITS[role]:
                return unit
        return "%" if "%" in found else None

    def rank(self, role: str) -> tuple[bool, int, int] | None:
        """How well this names the role, least first; None if it does not."""
        names, others = _NAMES[role]
        words = {word for word in self.words if word not in _UNIT_WORDS}
        if role == "time" and not words and self.unit(role):
            return False, len(names), 0
        rate_role = {"heading": "yaw_rate", "north": "speed", "east": "speed"}.get(role)
        if rate_role and self.unit(rate_role):
            return None
        for place, name in enumerate(names.split("|")):
            own = set(name.split())
            crowded = len(name) == 1 and self.words[:1] != [name]  # as in "heading °T"
            if own <= words and not crowded and not (words - own) & set(others.split()):
                return bool(words & set(_ORDERED.split())), place, len(words)
        return None


def is_unit(cell: str) -> bool:
    words = Header(0, cell).words
    return bool(words) and all(word in _UNIT_WORDS or word == "per" for word in words)


def roles_named(cells: list[str]) -> int:
    return sum(any(Header(0, cell).rank(role) for cell in cells) for role in LogOptions().roles)


def candidates(role: str, headers: list[Header], chosen: str | None) -> list[Header]:
    """The columns that could have this role, best first."""
    if chosen is None:
        ranked = [(rank, header) for header in headers if (rank := header.rank(role))]
        return [header for _, header in sorted(ranked, key=lambda pair: pair[0])]
    if chosen == LEFT_OUT:
        return []
    chosen = half_width(chosen)
    wanted = Header(0, chosen).words
    for matches in (
        lambda header: header.text.casefold() == chosen.casefold(),
        lambda header: str(header.number) == chosen,
        lambda header: wanted and [w for w in header.words if w not in _UNIT_WORDS] == wanted,
    ):
        if len(found := list(filter(matches, headers))) == 1:
            return found
    raise UsageError(
        f"--column {role}={chosen} does not match exactly one column. {listed(headers)}"
    )


def listed(headers: list[Header]) -> str:
    names = ", ".join(f"{header.number} {header.text[:40]!r}" for header in headers[:40])
    return f"The columns are: {names}."
