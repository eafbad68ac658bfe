"""The ship and wiring that a hunt is given, and which of its choices they can carry."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec import to_builtins

from hil.base.errors import SettingError
from hil.config.layers import stack_layers
from hil.config.model import Config
from hil.config.sources import Layer, Source, Table
from hil.link.keys import LOOPBACK, PYTHON
from hil.sim.events import LINE_FAULTS
from hil.studies.hunt import choices
from hil.studies.hunt.case import CLOCK_WRAPS, Case
from hil.studies.hunt.rules import RigFacts, trial_of, without_twin
from hil.studies.hunt.words import feature_words
from hil.trial.batch import has_own_autopilot
from hil.trial.load import load_config
from hil.trial.turn_time import DEFAULT_SHIP_TURN_S, turn_time
from hil.verdict.limits import each_limit
from hil.verdict.measures import MEASURES, STEP_MEASURES

NAME = "the hunt"
SCENARIO_KEYS = (
    *("event", "sea", "route", "probe", "twin", "criteria"),
    *("may_stop", "may_ignore_operator", "hard_turn", "needs_servo"),
)
_OF_ONE_TRIAL = ("title", "requirement", "clause", "procedure", "seed", *SCENARIO_KEYS)
OF_ONE_LOOP = ("duration_s", "max_duration_s", "scale_to_ship", "start_time_s")
_HARD_TURNS, _UNSTEERED = ("turn size", "more turns"), ("heading ", "gear ", "to-pilot ")


@dataclass
class Rig:
    config: Config  # as it was given
    base: Table  # what was given, less what each case sets
    own_trial: Table | None  # what was given, if that asks something of its own
    own_criteria: dict[str, list[Table]]  # those that hold for any trial
    facts: RigFacts
    left_out: dict[str, str] = field(default_factory=dict)  # what, and why
    _lacks: set[str] = field(default_factory=set)

    @property
    def is_device(self) -> bool:
        return not has_own_autopilot(self.config.link) and not self.is_function

    @property
    def is_function(self) -> bool:
        return self.config.link.port_kind == PYTHON

    def table(self, trial: Table) -> Table:
        """The whole config of a trial on this rig."""
        return merged(self.base, trial)

    def trial(self, case: Case, patient: bool = False) -> Table:
        trial = trial_of(case, self.facts, patient)
        for name, limits in self.own_criteria.items():
            if not (case.fault or (name in STEP_MEASURES and case.turns[1:])):
                rules = trial["criteria"].get(name, [])
                trial["criteria"][name] = [
                    *limits,
                    *(rules if isinstance(rules, list) else [rules]),
                ]
        return trial

    def with_emulator(self, trial: Table) -> Table:
        """Its steering alone, by the built-in autopilot on the default wiring."""
        protocol = "nmea" if self.config.ship.channels() == ("rudder",) else "modbus-tcp"
        table = self.table(without_twin(trial))
        table["link"] = {"protocol": protocol, "port": LOOPBACK}
        table["loop"] |= {"clock": "lockstep", "start_time_s": 0}
        table["event"] = [e for e in table["event"] if e.get("fault") not in LINE_FAULTS]
        return table

    def fitted(self, case: Case) -> Case:
        """The case, less what this rig cannot carry."""
        lacking = (name for name, choice in case.choices.items() if choice in self._lacks)
        return case.without(*self._lacks, *lacking)

    def leave_out(self, feature: str, why: str) -> None:
        self._lacks.add(feature)
        self.left_out[feature_words(feature)] = why

    def find_what_it_lacks(self) -> None:
        facts = self.facts._replace(twin_deg=1.0)
        for feature, case in _one_of_each():
            is_hard = feature in _HARD_TURNS or feature.startswith(_UNSTEERED)
            try:
                load_config(Layer(NAME, self.table(trial_of(case, facts) | {"hard_turn": is_hard})))
            except SettingError as error:
                self.leave_out(feature, f"{error.key}: {error.problem}")
        for feature in (*LINE_FAULTS, "corrupt") if self.is_function else ():
            self.leave_out(feature, "A function gets readings, and no bytes.")
        if facts.without_errors:
            self.left_out["the rules for a quiet rudder, in all but one scenario"] = (
                "Your sensors have errors, which may move the rudder. That scenario has none."
            )
        if not self.config.link.corrupts_on_wire:
            self.leave_out("corrupt", "On this link a corrupted frame is only lost.")


def rig_of(sources: Sequence[Source], port: str | None, sets: Sequence[str]) -> Rig:
    config = load_config(*sources, port=port, sets=sets)
    given = stack_layers(*sources, port=port, sets=sets).table
    if config.link.needs_person or config.link.start == "enter":
        key = "link.setpoint" if config.link.needs_person else "link.start"
        raise SettingError(key, "needs a person, and a hunt has many runs. Let the bench do it.")
    if "clock" not in given.get("loop", {}) and has_own_autopilot(config.link):
        given = merged(given, {"loop": {"clock": "lockstep"}})
        config = load_config(Layer(NAME, given))
    base = {key: value for key, value in given.items() if key not in _OF_ONE_TRIAL}
    base["loop"] = {k: v for k, v in base.get("loop", {}).items() if k not in OF_ONE_LOOP}
    facts = RigFacts(
        rate_hz=config.loop.rate_hz,
        speed_kn=config.ship.speed_kn,
        time_scale=turn_time(config) / DEFAULT_SHIP_TURN_S,
        has_rudder="rudder" in config.ship.channels(),
        without_errors=_without_errors(config),
    )
    criteria = _for_any_trial(config, given)
    limits = [
        name for name, _, _ in each_limit(config.criteria) if name in given.get("criteria", {})
    ]
    has_more = len(limits) > sum(map(len, criteria.values()))
    asks = has_more or any(given.get(key) for key in SCENARIO_KEYS if key != "criteria")
    return Rig(config, base, given if asks and config.loop.duration_s else None, criteria, facts)


def merged(under: Table, over: Table) -> Table:
    table = copy.deepcopy(under)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(table.get(key), dict)
        table[key] = merged(table[key], value) if both else copy.deepcopy(value)
    return table


def _without_errors(config: Config) -> Table:
    """An error of the position or the speed is no reason to move the rudder on a steady course."""
    found: Table = {}
    for name in ("heading", "heading2", "yaw_rate", "rudder"):
        sensor = getattr(config.sensors, name)
        keys = [key for key, value in sensor.given().items() if value] if sensor else []
        if keys:
            found[name] = {key: config.loop.rate_hz if key == "rate_hz" else 0 for key in keys}
    return found


def _for_any_trial(config: Config, given: Table) -> dict[str, list[Table]]:
    """A criterion with a window belongs to the events that it came with."""
    found: dict[str, list[Table]] = {}
    for name, _, limit in each_limit(config.criteria):
        measure = MEASURES.get(name)
        is_general = not measure or measure.column in ("heading_deg", "rudder_deg", "roll_deg")
        is_timed = name in ("reaction_s", "clear_s", "recovery_s") or (measure and measure.of_each)
        is_given = name in given.get("criteria", {}) and not config.probe
        if is_given and is_general and not (is_timed or limit.has_window):
            found.setdefault(name, []).append(to_builtins(limit))
    return found


def _one_of_each() -> Iterator[tuple[str, Case]]:
    every = (*choices.RARER_FAULTS, *choices.FAULTS)
    faults = {f"{fault.target} {fault.kind}": fault for fault in every}
    yield from ((name, Case(fault=fault)) for name, fault in faults.items())
    yield from ((kind, Case(line=(kind,))) for kind in choices.LINES)
    for case in (
        *(Case(clock_wrap=wrap) for wrap in CLOCK_WRAPS),
        *(Case(speed_share=share) for share in choices.NEAR_SPEED_SHARES),
        *choices.CONDITIONS,
    ):
        yield from ((kind, case) for kind in case.choices.values())
    yield "second fault", Case(fault=choices.RARER_FAULTS[0])
    yield from ((feature, Case()) for feature in _HARD_TURNS)
    yield "helm", Case(helm_deg=3)
    yield "mirror", Case(mirrored=True)
