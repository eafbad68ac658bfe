"""The checks that a failure must pass before the autopilot is accused of it."""

from msgspec.structs import replace

from hil.studies.hunt.case import Case
from hil.studies.hunt.rig import Rig
from hil.studies.hunt.rules import trial_of, without_twin
from hil.studies.hunt.runs import FINAL_ERROR, CannotJudge, RunOutcome, Runs
from hil.verdict.limits import TWIN_MEASURES

NUDGES = ({"turned_deg": 0.37}, {"turned_deg": -0.23, "start_time_s": 0.35})
LONGER_FAULT_S = (0.25, 0.5, 0.75)
SENSITIVE = 3.0  # a twin's difference must be this many times what a nudge gives

SLOW = "the autopilot only needed more time"
BEYOND_THE_SHIP = "the built-in autopilot fails there too"
CHANCE = "the autopilot steers as differently after any tiny change"
NOT_REPEATED = "they did not come again"
_OF_THE_SHIP = (
    *("diverged", "capsized", "wrong_way_deg", "order_max_deg", "heading_max_deg", FINAL_ERROR),
    *("recovery_overshoot_deg", "overshoot_deg", "final_rudder_rate_deg_s", "blind_turn_deg"),
    "late_overshoot_deg",
)


def doubt(case: Case, symptom: str, seen: RunOutcome, rig: Rig, runs: Runs) -> str:
    """Why the symptom may not be the autopilot's fault; empty if it is."""
    if (rig.is_device or not rig.facts.twin_deg) and case != Case():
        _check_afresh(rig, runs)
    if symptom in TWIN_MEASURES:
        is_chance = _is_sensitive(case, symptom, seen, rig, runs)
        return CHANCE * (is_chance or _is_out_of_phase(case, rig, runs))
    if case.is_long:  # its turns are like the plain one, and each has time for the slowest
        return ""
    patient = symptom == FINAL_ERROR
    if patient and symptom not in runs.one(rig.table(without_twin(rig.trial(case, True)))).symptoms:
        return SLOW
    if symptom in _OF_THE_SHIP and symptom not in rig.own_criteria and not rig.config.link.emulated:
        by_emulator = runs.one(rig.with_emulator(trial_of(case, rig.facts, patient)))
        return BEYOND_THE_SHIP * bool({symptom, "diverged", "capsized"} & {*by_emulator.symptoms})
    return ""


def _check_afresh(rig: Rig, runs: Runs) -> None:
    """One that is not reset may have hung, or gone to standby, in an earlier run."""
    plain = runs.one(rig.table(trial_of(Case(), rig.facts)))
    if plain.verdict == "INVALID" or plain.does_not_steer:
        raise CannotJudge(
            "The autopilot no longer makes the plain turn that it made at first, so it has kept "
            f"something from an earlier run. {plain.reason} Give link.reset, or "
            "link.commands.engage if it went to standby."
        )


def _is_sensitive(case: Case, symptom: str, seen: RunOutcome, rig: Rig, runs: Runs) -> bool:
    """A dead band, a relay or coarse rounding turns the least change into a large one."""
    plain = rig.trial(case.twin())
    plain["criteria"] |= {name: {"max": 360} for name in TWIN_MEASURES}
    tables = [rig.table(plain | {"twin": nudge}) for nudge in NUDGES]
    noise = (outcome.measures.get(symptom) or 0.0 for _, outcome in runs.each(tables, dict))
    return SENSITIVE * max(noise) > (seen.measures.get(symptom) or 0.0)


def _is_out_of_phase(case: Case, rig: Rig, runs: Runs) -> bool:
    """A slow control timer may restart after a fault, and so meet the turn at another point of its
    period than the twin's does. Then some other length of the fault brings the two in step."""
    if not ((fault := case.fault) and fault.is_over_first):
        return False
    extra_s = (each / fault.times / rig.facts.time_scale for each in LONGER_FAULT_S)
    cases = (replace(case, fault=replace(fault, for_s=fault.for_s + each)) for each in extra_s)
    return any(runs.one(rig.table(rig.trial(each))).verdict == "PASS" for each in cases)
