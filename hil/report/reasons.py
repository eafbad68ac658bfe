"""A cause as a sentence. Nothing reads these but a person."""

from hil.record.summary import Cause

_SENTENCES = {
    "passed": "The trial ran to its end {manner}{met}.",
    "rows-missing": "The log has {rows} rows, so the trial did not run to its end.",
    "timing": "The bench's own timing was out of bounds: {faults}. "
    "Run it again on a quieter machine, or see `hil doctor`.",
    "setpoint-not-kept": "The autopilot did not report, or did not keep, the set-point that the "
    "trial asks for. Set it on the autopilot when the bench prompts.",
    "changed-too-late": "A set-point or target was changed in the last tenth of the trial, so the "
    "final error says nothing of the autopilot. Let the vessel settle before the end.",
    "limit-missed": "{name} is {shown}, {side} its limit of {limit:g}.",
    "limit-undecided": "{name} is {shown}, which does not tell whether its limit of {limit:g} is "
    "met. A longer trial or less noise may.",
    "no-value": "{name} has no value, so its limit of {limit:g} is missed: {why}.",
    "no-step": "{name} has no value, so its limit of {limit:g} is missed: the set-point did not "
    "change.",
    "not-reported": "The autopilot never reported the state {signal}, so each limit on that is "
    "missed. If it does so in its own way, give that in link.states.",
    "not-provoked": "{name} could not be judged: the trial did not have {condition}, or not for "
    "long enough. Make the disturbance larger or longer.",
    "alert-unknown": "{signal} could not be judged: the autopilot raised an alert that the bench "
    "does not know, and that may be the one. Find it in states.csv, and name it in link.alerts.",
    "not-settled": "The vessel had not settled: it was within the limit of {measure}, {limit:g}, "
    "for only the last {inside_s:.3g} s, which does not rule out a swing.",
    "twin-failed": "The twin run failed: {reason}",
    "twin-invalid": "The twin run is INVALID: {reason}",
    "stopped": "At the fault at {at_s:g} s the autopilot gave a warning, and stopped steering. The "
    "trial allows that, so its steering was judged up to there.",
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
    "rise_s": "the ship did not make 90 % of every step in the time given",
    "settling_s": "the ship did not settle after every step in the time given",
    "recovery_s": "the ship did not come back on course and stay there",
    "reaction_s": "it never came, or was already standing",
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
    return cause.text or _SENTENCES[cause.code].format(**cause.figures, **_words(cause))


def _words(cause: Cause) -> dict[str, str]:
    figures = cause.figures
    match cause.code:
        case "passed":
            count = figures["limits"]
            limits = {1: "its criterion", 2: "both its limits"}.get(count, f"all {count} limits")
            manner = "in lockstep" if figures["lockstep"] else "on time"
            return {"manner": manner, "met": f", and met {limits}" if count else ""}
        case "timing":
            faults = {
                "late_s": "a tick started {late_s:.3g} s late (loop.max_late_s is {max_late_s:g})",
                "overrun_pct": "{overrun_pct:.3g} % of the ticks overran "
                "(loop.max_overrun_pct is {max_overrun_pct:g})",
            }
            past = (text for key, text in faults.items() if figures[key] > figures[f"max_{key}"])
            return {"faults": " and ".join(past).format(**figures)}
        case "limit-missed" | "limit-undecided":
            shown = figures.get("estimate") or _beside(figures["value"], figures["limit"])
            return {"shown": shown, "side": "above" if figures["bound"] == "max" else "below"}
        case "no-value":
            return {"why": _WHY_NO_VALUE.get(figures["measure"], "nothing was logged for it")}
        case "outside-range":
            value = _beside(figures["value"], figures["limit"])
            return {"reached": _REACHED[figures["key"]].format(value)}
        case "rejected":
            return {"counts": ", ".join(f"{n} as {why}" for why, n in figures["by_cause"].items())}
    return {}


def _beside(value: float, limit: float) -> str:
    """With enough digits to differ from the limit."""
    digits = next((n for n in range(3, 12) if float(f"{value:.{n}g}") != limit), 12)
    return f"{float(f'{value:.{digits}g}'):.12g}"
