"""A cause as a sentence, for a person to read."""

from typing import Any

from msgspec.structs import asdict

from hil.base.numbers import LIMIT_DIGITS, distinct
from hil.record.summary import Cause, Summary
from hil.report.criteria import miss_words
from hil.report.measure_descriptions import quantity, title_of, with_unit

_SENTENCES = {
    "passed": "The trial ran to its end {manner}{met}.",
    "rows-missing": "The trial did not run to its end: {how_far}.",
    "timing": "The bench's own timing was out of bounds: {faults}. "
    "Run it again on a quieter machine, or see `hil doctor`.",
    "setpoint-not-kept": "The autopilot did not report, or did not keep, the set-point that the "
    "trial asks for. Set it on the autopilot when the bench prompts.",
    "changed-too-late": "The trial ended too soon after a person changed a set-point or target, so "
    "the final error says nothing of the autopilot. Let the vessel settle before the end.",
    "steered-by-hand": "A person steered in the last tenth of the trial, so the final error says "
    "nothing about the autopilot. Engage it, and let the vessel settle before the end.",
    "limit-missed": "{title}: {miss} ({measure}).",
    "limit-undecided": "{title}: {estimate}, too uncertain to tell whether the limit of {limit} is "
    "met ({measure}). Try a longer trial, or less noise.",
    "no-value": "{title}: no value, since {why}. That misses the limit of {limit} ({measure}).",
    "no-step": "{title}: no value, since the set-point did not change. That misses the limit of "
    "{limit} ({measure}).",
    "not-reported": "The autopilot never reported the state {signal}, so each limit on that is "
    "missed. If it does so in its own way, give that in link.states.",
    "not-provoked": "{title} could not be judged: the trial did not have {condition}, or not for "
    "long enough ({measure}). Make the disturbance larger or longer.",
    "alert-unknown": "{signal} could not be judged: the autopilot raised an alert that the bench "
    "does not know, and that may be the one. Find it in states.csv, and name it in link.alerts.",
    "not-settled": "{title}: the vessel had not settled. It was within the limit of {limit} for "
    "only the last {inside_s:.3g} s, so it may still be swinging ({measure}).",
    "twin-failed": "The twin run failed: {reason}",
    "twin-invalid": "The twin run is INVALID: {reason}",
    "stopped": "At the fault at {at_s:g} s the autopilot gave a warning, and stopped steering. The "
    "trial allows that, so its steering was judged up to there.",
    "operator-ignored": "The autopilot did not show that it followed the operator, from "
    "{at_s:g} s. The trial allows that, so its steering was judged only up to there.",
    "idle": "The autopilot's order never changed, or hardly, although the ship was off course.",
    "reversed": "The autopilot orders port rudder when it should turn to starboard, and the "
    "reverse. Positive is starboard here: change its sign, or set link.invert_rudder = true.",
    "still-closing": "The ship was still closing on its set-point when the trial ended. "
    "A longer loop.duration_s gives it more time.",
    "radians": "No order was above {largest:.2g}. If those are radians, send degrees.",
    "margins-not-limited": "The loop has a phase margin, and no criterion limits its margins.",
    "no-criterion": "It has no criterion, so only the link was tested.",
    "nothing-asked": "Nothing asked the autopilot to steer, so only the link was tested.",
    "radius-too-tight": "The route has a turn radius of {radius_m:.0f} m, and this ship needs "
    "about {tightest_m:.0f} m at full rudder. No autopilot can keep to that arc.",
    "short-of-route": "It ended {to_go_m:.0f} m short of the route's last waypoint.",
    "outside-range": "The ship was outside the range in which its model holds, first at "
    "{at_s:.4g} s: {reached} (ship.{key}: {limit:g}). A real ship may behave differently.",
    "silence-excused": "The autopilot gave no order for {gap_s:.3g} s, which a fault excuses.",
    "rejected": "Some of what the autopilot sent was rejected: {counts}.",
    "frames-lost": "The port could not take {frames} of the bench's frames.",
    "not-closed": "link.at_end may not have reached the autopilot: check that it is not engaged.",
    "not-in-standby": "The autopilot may still be engaged: its mode was unknown, or it did not "
    "report standby. Put it in standby by hand.",
    "emulated": "The built-in emulator steered; no device was tested.",
}
_WHY_NO_VALUE = {
    "rise_s": "the ship did not make 90 % of every turn in time",
    "settling_s": "the ship did not settle after every turn in time",
    "recovery_s": "the ship did not come back on course and stay there",
    "reaction_s": "the reaction never came, or was already there",
    "clear_s": "it did not end, or had not begun",
    "turn_rate_deg_min": "no turn was asked for, or the ship did not make 70 % of one",
    "turn_radius_m": "no turn was asked for, or the ship did not make 70 % of one",
    "standby_steering_deg": "the autopilot was never in standby for long",
    "mode_change_step_deg": "the autopilot did not take over",
}
_REACHED = {
    "valid_rudder_deg": "the rudder reached {}°",
    "valid_drift_deg": "the drift angle reached {}°",
    "valid_radius_lengths": "it turned on a radius of {} lengths",
    "valid_speed_kn": "its speed was {} kn",
}


def sentence(cause: Cause) -> str:
    """A port, a protocol or a study words its own causes, with advice that only it can give."""
    return cause.text or _SENTENCES[cause.code].format_map(
        cause.figures | _criterion_words(cause.figures) | _words(cause)
    )


def current_reasons(trial: Summary) -> list[str]:
    """Release 0.1.0 stored no causes, and named a missed limit by its key alone."""
    if trial.causes or trial.verdict != "FAIL":
        return trial.reasons
    reworded = {}
    for check in (each for each in trial.criteria if not each.met):
        code, start = (
            ("no-value", "has no value") if check.value is None else ("limit-missed", "is")
        )
        old = next((r for r in trial.reasons if r.startswith(f"{check.name} {start}")), "")
        code = "no-step" if old.endswith("the set-point did not change.") else code
        reworded[old] = sentence(Cause(code, asdict(check) | {"name": check.name}))
    return [reworded.get(reason, reason) for reason in trial.reasons]


def _criterion_words(figures: dict[str, Any]) -> dict[str, str]:
    if not (key := figures.get("measure")):
        return {}
    return {
        "title": title_of(figures.get("name", key)),
        "limit": quantity(key, figures["limit"], LIMIT_DIGITS),
        "estimate": with_unit(key, figures.get("estimate", "")),
    }


def _words(cause: Cause) -> dict[str, str]:
    figures = cause.figures
    match cause.code:
        case "passed":
            count = figures["limits"]
            limits = {1: "its criterion", 2: "both its limits"}.get(count, f"all {count} limits")
            manner = "in lockstep" if figures["lockstep"] else "on time"
            return {"manner": manner, "met": f", and met {limits}" if count else ""}
        case "rows-missing":
            rows = figures["rows"]
            return {"how_far": f"its log has {rows} rows" if rows else "it had not started yet"}
        case "timing":
            faults = {
                "late_s": "a tick was {late_s:.3g} s late (loop.max_late_s is {max_late_s:g})",
                "overrun_pct": "{overrun_pct:.3g} % of the ticks overran "
                "(loop.max_overrun_pct is {max_overrun_pct:g})",
            }
            past = (text for key, text in faults.items() if figures[key] > figures[f"max_{key}"])
            return {"faults": " and ".join(past).format(**figures)}
        case "limit-missed" if "estimate" in figures:
            side = "over" if figures["bound"] == "max" else "under"
            words = _criterion_words(figures)
            return {"miss": f"{words['estimate']}, {side} the limit of {words['limit']}"}
        case "limit-missed":
            return {
                "miss": miss_words(*(figures[k] for k in ("measure", "bound", "value", "limit")))
            }
        case "no-value":
            return {"why": _WHY_NO_VALUE.get(figures["measure"], "nothing was logged for it")}
        case "outside-range":
            value, _ = distinct(figures["value"], figures["limit"])
            return {"reached": _REACHED[figures["key"]].format(value)}
        case "rejected":
            return {"counts": ", ".join(f"{n} as {why}" for why, n in figures["by_cause"].items())}
    return {}
