"""A case and its symptom, as a sentence that a firmware engineer can act on."""

import re
from collections.abc import Collection

from hil.record.summary import Cause
from hil.report.reasons import sentence
from hil.sim.events import FAULTS
from hil.studies.hunt.case import CLOCK_WRAPS, LATE_S, PLAIN_TURN_DEG, Case, Fault

_LINES = {
    "traffic": "other devices' messages on the line",
    "long-line": "long lines for other devices",
    "junk": "junk bytes on the line",
    "split": "messages that arrive in two parts",
    "corrupt": "messages with a wrong checksum",
    "drop": "one message in five lost",
    "duplicate": "messages that come twice",
    "delay": "a delay of 0.1 s on the line",
}
_FEATURES = _LINES | {
    "more turns": "several set-points",
    "turn size": "turns of other sizes",
    "late": "a turn after some minutes",
    "helm": "weather helm",
    "helm that ends": "weather helm that ends",
    "second fault": "two sensors lost together",
    "mirror": "mirrored twins",
    "heading": "a heading at an edge",
    "fraction": "headings that are not whole degrees",
    "clock": "a later clock",
    "port": "turns to port",
    "wrong value": "a wrong value under an invalid flag",
    "repeated fault": "a fault that comes again",
    **{wrap: f"the clock at {wrap}" for wrap in CLOCK_WRAPS},
}
_TARGETS = {"yaw_rate": "rate of turn", "rudder": "rudder feedback", "to-pilot": "link"}
_TARGETS |= {"speed": "speed log"}
_FAULTS = {"off": "silent", "drop": "lost", "spike": "jumping", "hard-over": "hard over"}
_FAULTS |= {"jump": "offset", "delay": "delayed"}

_SYMPTOMS = {
    "wrong_way_deg": "first goes {value:.0f}° the wrong way",
    "overshoot_deg": "overshoots by {value:.0f}°",
    "late_overshoot_deg": "overshoots, and stays {value:.0f}° past the set-point",
    "recovery_overshoot_deg": "swings {value:.0f}° too far once the fault has passed",
    "blind_turn_deg": "goes on with no heading: the rudder drives the ship {value:.0f}° off "
    "course, with no alarm",
    "heading_max_deg": "is {value:.0f}° off course during the fault",
    "final_error_deg": "is not completed or held: the heading ends {value:.1f}° off",
    "final_rudder_rate_deg_s": "ends with the rudder still working, at {value:.1f}°/s",
    "order_excess_deg": "gets an order {value:.0f}° past the gear's limit",
    "malformed_order_count": "gets orders that are no number, absurd or badly formed",
    "corrupt_taken_count": "has writes acknowledged although their CRC is wrong",
    "twin_difference_deg": "is steered up to {value:.1f}° differently from {twin}",
    "twin_order_difference_deg": "gets orders up to {value:.0f}° away from those of {twin}",
    "program-ended": "ends with a crash of the autopilot",
    "no-echo": "ends with an autopilot that hangs",
    "silence": "ends with no more valid orders",
    "restarted": "makes the autopilot restart",
}


def feature_words(feature: str) -> str:
    target, _, kind = feature.partition(" ")
    if feature in _FEATURES or kind not in FAULTS:
        return _FEATURES.get(feature, feature)
    return f"the {_TARGETS.get(target, target)} {_FAULTS.get(kind, kind)}"


def name_of(case: Case, symptom: str) -> str:
    """For its files."""
    causes = sorted(case.features - {"mirror"})[:3] or ["plain turn"]
    words = " ".join([*causes, re.sub("_(deg|deg_s|count)$", "", symptom)])
    return re.sub(r"[^a-z0-9]+", "-", words.lower())


def finding_sentence(
    case: Case, needed: Collection[str], symptom: str, cause: Cause, is_own: bool, time_scale: float
) -> str:
    """`needed` are the features without which it passed. `is_own` is for a user's criterion."""
    value, turn = cause.figures.get("value"), _turn(case, time_scale)
    words = "" if is_own else _SYMPTOMS.get(symptom, "")
    is_reversal = symptom == "heading_max_deg" and not case.fault
    if is_reversal and case.operator and value and not is_own:
        told = f"the ship goes {value:.0f}° off the heading that it was engaged on"
    elif symptom == "order_max_deg" and value and not is_own:
        course = f"on a steady course of {case.heading_deg:03d}°"
        told = f"the rudder is ordered to {value:.0f}° {course}"
    elif not words or (value is None and "{" in words):
        told = f"{turn} {'misses your criterion' if is_own else 'fails'}: {sentence(cause)[:-1]}"
    elif is_reversal or (symptom == "wrong_way_deg" and value and value > 150):
        told = f"{turn} goes the long way round"
    else:
        told = f"{turn} {words.format(value=value, twin=_twin(case))}"
    conditions = _conditions(case, time_scale)
    text = f"with {' and '.join(conditions)}, {told}" if conditions else told
    if case.is_by_hand:
        text = f"after {case.operator}, {text}"
    contrast = _contrast(case, needed, len(conditions) + case.is_by_hand, turn in told)
    contrast *= not symptom.startswith("twin")
    return f"{text[0].upper()}{text[1:]}. {contrast}".strip()


def _turn(case: Case, time_scale: float) -> str:
    (at_s, size), *later = case.turns
    article = "an" if str(abs(size)).startswith("8") or abs(size) in (11, 18) else "a"
    text = f"{article} {abs(size)}° turn to {_side(size)} from {case.heading_deg:03d}°"
    if at_s > LATE_S:
        text += f", after {at_s * time_scale / 60:.0f} min,"
    if later:
        last_s, last = later[-1]
        when = f"at {last_s * time_scale:.0f} s"
        text = f"set-point number {len(case.turns)}, a turn of {abs(last)}° {when},"
    return text


def _side(size: float) -> str:
    return "starboard" if size > 0 else "port"


def _conditions(case: Case, time_scale: float) -> list[str]:
    found = [_fault(case.fault, case.wrong_value, time_scale)] if case.fault else []
    found += [_LINES[kind] for kind in case.line]
    optional = {
        f"the ship's clock passing {case.clock_wrap}": case.clock_wrap,
        f"weather helm of {abs(case.helm_deg):g}° to {_side(case.helm_deg)}"
        + " that then ends" * case.helm_ends: case.helm_deg,
        case.weather: case.weather,
        case.sensor_error: case.sensor_error,
        case.choices.get("speed", ""): case.speed_share != 1,
        case.operator: case.operator and not case.is_by_hand,
        f"{case.fraction_deg:g}° added to each heading": case.fraction_deg,
    }
    return found + [words for words, holds in optional.items() if holds]


def _fault(fault: Fault, wrong_value: bool, time_scale: float) -> str:
    what = feature_words(f"{fault.target} {fault.kind}") + " and wrong" * wrong_value
    what += f", as is the {_TARGETS[fault.also]}," if fault.also else ""
    times = f", {fault.times} times" * (fault.times > 1)
    when = " beforehand" if fault.is_over_first else " from before the turn" * (fault.after_s < 0)
    return f"{what} for {fault.for_s * time_scale:.3g} s{times}{when}"


def _twin(case: Case) -> str:
    twin = case.twin()
    parts = {
        f"to {_side(twin.turns[0][1])}": case.mirrored,
        f"from {twin.heading_deg:03d}°": case.edge_deg is not None,
        "with no fault before it": twin.fault != case.fault,
        "with the clock from 0": case.clock_wrap,
        "on a quiet line": twin.line != case.line,
        "with those messages lost": "corrupt" in case.line,
        "with 0 as the invalid value": case.wrong_value and twin.fault,
    }
    return " ".join(["the same turn", *(words for words, holds in parts.items() if holds)])


def _contrast(case: Case, needed: Collection[str], conditions: int, of_turn: bool) -> str:
    if "heading" in needed:
        same = "The same turn from" if of_turn else "A course of"
        return f"{same} {case.without('heading').heading_deg:03d}° is right."
    if "port" in needed:
        return "The same turn to starboard is right."
    if conditions == 1 and set(needed) - {"turn size", "more turns", "late"}:
        return "Without that, it is right."
    if "late" in needed:
        return "At the start it is right."
    if "more turns" in needed:
        return "One turn alone is right."
    return f"A turn of {PLAIN_TURN_DEG}° is right." if "turn size" in needed else ""
