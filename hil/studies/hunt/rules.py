"""A case as a trial: its events, its twin, and the rules that hold in it as criteria."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from hil.base.bridge import NOTICE_S
from hil.config.sources import Table
from hil.sim.events import LINE_FAULTS
from hil.studies.hunt import choices
from hil.studies.hunt.case import (
    BY_HAND,
    BY_HAND_DEG,
    CLOCK_WRAPS,
    ENGAGING,
    FIRST_TURN_S,
    LATE_S,
    LIMITS,
    OWN_HEADING,
    Case,
    Fault,
)
from hil.verdict.limits import TWIN_MEASURES

SETTLING_S = 50.0
SLOWEST_S_A_DEG = 2.5  # a little slower than 30° a minute
PATIENCE_S = 900.0
FAULT_GAP_S = 8.0
HELM_S = 240.0
REVERSAL_DEG = 60  # how far a ship may swing on, after its turn is reversed
ENGAGED_S, OWN_HEADING_S = 100.0, 100.0
TWIN_ORDER_DEG = 5.0
AFTER_A_FAULT_DEG = 1.5  # a sound autopilot may still be easing in, unlike its twin with no fault

_LINE_SIZES: dict[str, Table] = {
    **{kind: {"share_pct": 20} for kind in ("corrupt", "drop", "duplicate")},
    "delay": {"delay_s": 0.1},
}
_OPERATOR_LIMITS = {"rudder_limit_deg": 20, "off_heading_limit_deg": 60, "turn_rate_deg_min": 60}
_WRONG_VALUES = {"heading": 123, "yaw_rate": 5, "rudder": 20, "speed": 40}


class RigFacts(NamedTuple):
    """What the rules must know of the ship, the wiring and the autopilot."""

    rate_hz: float
    speed_kn: float
    time_scale: float  # the ship's turn time, over the default ship's
    has_rudder: bool
    without_errors: Table  # takes away those of the sensors that it steers by; empty if none
    twin_deg: float | None = None  # how far twins may differ; None if they cannot be compared


def trial_of(case: Case, facts: RigFacts, patient: bool = False) -> Table:
    """It runs on while the ship is closing. A `patient` one lasts as long as any might need."""
    case = _with_turn_delayed(case)
    end_s = _last_event_s(case) + _time_to_finish(case)
    loop: Table = {"scale_to_ship": True, "duration_s": end_s + PATIENCE_S * patient}
    if not patient:
        loop["max_duration_s"] = end_s + PATIENCE_S
    if case.clock_wrap:
        in_turn_s = (case.turns[0][0] + 4) * facts.time_scale
        wrap_s = CLOCK_WRAPS[case.clock_wrap](facts.rate_hz)
        loop["start_time_s"] = max(2 * math.floor((wrap_s - in_turn_s) / 2), 0)
    off_deg = BY_HAND_DEG * case.is_by_hand + case.fraction_deg
    ship: Table = {"heading_deg": round((case.heading_deg + off_deg) % 360, 3)}
    if case.speed_share != 1:
        ship["speed_kn"] = round(facts.speed_kn * case.speed_share, 2)
    criteria: dict[str, list[Table]] = defaultdict(list)
    for name, limit in _rules(case, facts, patient):
        criteria[name].append(limit)
    twin = _twin(case) if facts.twin_deg and case.has_twin else {}
    if twin and facts.twin_deg:
        least_deg = AFTER_A_FAULT_DEG if case.fault and case.fault.is_over_first else 0.0
        criteria["twin_difference_deg"].append({"max": max(facts.twin_deg, least_deg)})
        criteria["twin_order_difference_deg"].append(
            {"max": TWIN_ORDER_DEG * max(facts.twin_deg, 1)}
        )
    is_random = case.weather or case.sensor_error or case.line
    optional = {
        "seed": case.seed if is_random else 0,
        "may_stop": bool(case.fault),
        "may_ignore_operator": case.is_by_hand,
        "sea": _sea(case),
        "sensors": facts.without_errors
        if case.true_sensors
        else choices.SENSOR_ERRORS.get(case.sensor_error),
        "twin": twin,
    }
    return {
        **{key: value for key, value in optional.items() if value},
        "ship": ship,
        "loop": loop,
        "criteria": {name: each if each[1:] else each[0] for name, each in criteria.items()},
        "event": sorted(_events(case), key=lambda event: event["at_s"]),
    }


def without_twin(trial: Table) -> Table:
    kept = {name: limit for name, limit in trial["criteria"].items() if name not in TWIN_MEASURES}
    return {key: value for key, value in trial.items() if key != "twin"} | {"criteria": kept}


def _with_turn_delayed(case: Case) -> Case:
    """Makes room for what comes before it."""
    fault, wait_s = case.fault, (ENGAGED_S + FIRST_TURN_S) * case.is_by_hand
    wait_s += OWN_HEADING_S * (case.operator == OWN_HEADING)
    if fault and fault.is_over_first:
        fault = replace(fault, after_s=-fault.times * (fault.for_s + FAULT_GAP_S) - FAULT_GAP_S)
    if fault and (fault.is_over_first or case.turns[0][0] + fault.after_s < 1):
        wait_s -= fault.after_s
    turns = tuple((round(at_s + wait_s, 3), size) for at_s, size in case.turns)
    return replace(case, turns=turns, fault=fault)


def _events(case: Case) -> Iterator[Table]:
    if case.helm_ends:
        yield {"at_s": HELM_S, "sea": {"rudder_bias_deg": 0}}
    if case.is_by_hand:
        begin, end = BY_HAND[case.operator]
        setpoint = {"setpoint_deg": case.heading_deg} if case.operator == ENGAGING else {}
        yield {"at_s": 5, "operator": begin, "hand_heading_deg": case.heading_deg}
        yield {"at_s": ENGAGED_S, "operator": end, **setpoint}
    if case.operator == LIMITS:
        yield {"at_s": 1, **_OPERATOR_LIMITS}
    for kind in case.line:
        yield {"at_s": 1, "fault": kind, "target": "to-pilot", **_LINE_SIZES.get(kind, {})}
    yield from ({"at_s": at_s, "turn_deg": size} for at_s, size in case.turns)
    if fault := case.fault:
        reads = {"reads": _WRONG_VALUES[fault.target]} if case.wrong_value else {}
        for at_s in _fault_starts_s(case, fault):
            common = {"at_s": at_s, "fault": fault.kind, "for_s": fault.for_s}
            yield {**common, "target": fault.target, **reads}
            if fault.also:
                yield {**common, "target": fault.also}


def _fault_starts_s(case: Case, fault: Fault) -> list[float]:
    first_s = case.turns[0][0] + fault.after_s
    return [round(first_s + n * (fault.for_s + FAULT_GAP_S), 3) for n in range(fault.times)]


def _fault_end_s(case: Case) -> float:
    return _fault_starts_s(case, case.fault)[-1] + case.fault.for_s if case.fault else 0.0


def _last_event_s(case: Case) -> float:
    return round(max(case.turns[-1][0], _fault_end_s(case), HELM_S * case.helm_ends), 3)


def _time_for(turn_deg: float) -> float:
    return 2 * SETTLING_S + SLOWEST_S_A_DEG * abs(turn_deg)


def _time_to_finish(case: Case) -> float:
    """After the last event."""
    if case.is_long:
        return _time_for(case.turns[-1][1])
    if case.helm_ends:  # the integral needs as long to forget it as it took to learn it
        return HELM_S
    return _time_for(case.span_deg) if case.turns[1:] else SETTLING_S


def _end_of(case: Case) -> Table:
    """The window for how it ends. In a long run, a tenth of the whole would hold the last turn."""
    return {"from_s": _last_event_s(case)} if case.is_long else {}


def _sea(case: Case) -> Table:
    direction = (case.heading_deg + case.weather_from_deg) % 360
    seas: dict[str, Table] = {
        "waves": {"wave_yaw_deg": 0.4, "wave_from_deg": direction},
        "wind": {"wind_kn": 20, "gust_pct": 10, "wind_from_deg": direction},
    }
    return seas.get(case.weather, {}) | (
        {"rudder_bias_deg": case.helm_deg} if case.helm_deg else {}
    )


def _twin(case: Case) -> Table:
    """Once a fault on a steady course has passed, the turn must be as if it had never been."""
    over = [case.fault.kind] if case.fault and case.fault.is_over_first else []
    differences: dict[str, Any] = {
        "turned_deg": (case.twin().heading_deg - case.heading_deg + 180) % 360 - 180,
        "mirrored": case.mirrored,
        "without": [kind for kind in case.line if kind in LINE_FAULTS] + over,
        "corrupt_as_lost": "corrupt" in case.line,
    }
    if case.edge_deg is None:
        del differences["turned_deg"]
    zeros = {"start_time_s": case.clock_wrap, "invalid_reads": case.wrong_value and not over}
    return {k: v for k, v in differences.items() if v} | {k: 0 for k, v in zeros.items() if v}


def _rules(case: Case, facts: RigFacts, patient: bool) -> Iterator[tuple[str, Table]]:
    """Poor sensors, or a speed far from the one that it was tuned for, excuse rough steering."""
    is_rough = case.sensor_error not in ("", choices.SLIGHT_NOISE)
    is_rough |= case.speed_share in choices.FAR_SPEED_SHARES
    is_calm = not (is_rough or case.weather or case.helm_deg)
    yield "order_excess_deg", {"max": 15}
    yield "malformed_order_count", {"max": 0}
    if "corrupt" in case.line:
        yield "corrupt_taken_count", {"max": 0}
    final = {"max": 6 if case.weather or is_rough else 2.5}
    yield "final_error_deg", final | (_end_of(case) or ({"settled": False} if patient else {}))
    if facts.has_rudder and is_calm and (case.true_sensors or not facts.without_errors):
        yield from _quiet_rudder(case, facts)
    if case.operator == OWN_HEADING:
        yield "heading_max_deg", {"max": 20, "to_s": case.turns[0][0]}
    if case.fault:
        yield from _in_a_fault(case, case.fault, facts)
    elif is_calm:
        yield from _turns(case, final)
    elif case.helm_deg and case.turns[0][0] >= choices.TRIMMED_S:
        yield "wrong_way_deg", {"max": 2.5}


def _quiet_rudder(case: Case, facts: RigFacts) -> Iterator[tuple[str, Table]]:
    # One that does not repeat itself may start with the trim of the run before.
    if facts.twin_deg:
        limit = {"max": 5, "from_s": ENGAGED_S} if case.is_by_hand else {"max": 3}
        limit |= {"max": 12} if case.sensor_error else {}
        yield "order_max_deg", limit | {"to_s": _quiet_until_s(case)}
    if not case.sensor_error:
        yield (
            "final_rudder_rate_deg_s",
            {"max": round(1.5 / min(facts.time_scale, 1), 1), **_end_of(case)},
        )


def _quiet_until_s(case: Case) -> float:
    """A sensor that is lost on a steady course is no reason to move the rudder."""
    if not case.fault or case.fault.is_over_first:
        return min(case.turns[0][0], LATE_S)
    return case.turns[0][0] + min(case.fault.after_s, 0)


def _turns(case: Case, final: Table) -> Iterator[tuple[str, Table]]:
    """A turn is judged if it starts from rest, and its end if the slowest would be there."""
    ends_s = [at_s for at_s, _ in case.turns[1:]]
    has_time = [
        end_s - at_s >= _time_for(size)
        for (at_s, size), end_s in zip(case.turns, ends_s, strict=False)
    ]
    window = {} if all(has_time) else {"to_s": ends_s[has_time.index(False)]}
    window |= {"from_s": case.turns[0][0]} if case.is_by_hand else {}
    yield "wrong_way_deg", {"max": 10, **window}
    largest_deg = max(abs(size) for _, size in case.turns)
    yield "overshoot_deg", {"max": 35 if largest_deg > 40 else 20, **window}
    yield "late_overshoot_deg", {"max": 15, **window}
    span_deg = case.span_deg + REVERSAL_DEG
    if not all(has_time) and span_deg < 170:  # the long way round passes 180°
        yield "heading_max_deg", {"max": span_deg}
    if all(has_time):
        for (at_s, _), end_s in zip(case.turns, ends_s, strict=False):
            yield "final_error_deg", final | {"from_s": at_s, "to_s": end_s}


def _in_a_fault(case: Case, fault: Fault, facts: RigFacts) -> Iterator[tuple[str, Table]]:
    """An autopilot cannot know of a fault that is not flagged, so it only has to come back."""
    end_s = _fault_end_s(case)
    is_flagged = fault.kind in ("off", "invalid")
    if is_flagged and fault.target == "heading":
        yield "blind_turn_deg", {"max": 15}
    if fault.is_over_first:
        return
    # A slow turn needs less rudder than `blind_turn_deg` takes for a trim. Here there is no trim.
    is_noticed_first = fault.after_s < -NOTICE_S and fault.times == 1 and fault.target == "heading"
    if is_noticed_first and facts.twin_deg and not facts.without_errors:
        yield "overshoot_deg", {"max": 30, "to_s": end_s}
    if is_flagged or fault.kind == "jammed":
        yield "recovery_overshoot_deg", {"max": 10 if is_flagged else 20, "from_s": end_s}
    turned_s = case.turns[0][0] + 3 * NOTICE_S + SLOWEST_S_A_DEG * abs(case.turns[0][1])
    if is_flagged and fault.times == 1 and end_s > turned_s + 10:
        late = {"max": 5, "from_s": turned_s, "to_s": end_s}
        if fault.target == "yaw_rate":
            yield "heading_max_deg", late | {"while_steering": True}
        elif fault.target == "speed":  # it can steer without one, so it may not just centre
            yield "heading_max_deg", late | {"max": 8}
