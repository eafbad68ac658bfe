"""Try gains on a ship and the corners of its spread: turns, a weather helm, and margins."""

import math
from dataclasses import astuple, dataclass, replace
from itertools import product
from typing import Any

import msgspec
import numpy as np

from hil.config.model import Config
from hil.config.sources import Table
from hil.control.margins import Margins, read_margins
from hil.control.pid import Gains
from hil.emulator.settings import servo_time
from hil.plant.ships.interface import ShipSettings
from hil.plant.ships.nomoto import CoefficientSettings
from hil.record.samples import Array
from hil.studies.tune.seaway import SeaFigures
from hil.trial.array_runs import ArrayRuns, Outcomes, RunGroup
from hil.trial.build import link_context
from hil.trial.load import load_config
from hil.trial.turn_time import turn_time

TURNS_DEG = (5.0, 20.0, 60.0)  # the last holds the gear at its rate for long
WEATHER_HELM = 0.05  # of the rudder's limit
RUN_TURNS = 12  # the length of each run


@dataclass(frozen=True)
class TuningFigures:
    """For one ship, or the worst of several. NaN stands for no value."""

    overshoot_deg: list[float]  # for each of TURNS_DEG
    rise_s: list[float]
    settling_s: list[float]
    helm_rms_deg: float  # the heading error while it takes up a steady push
    margins: Margins


@dataclass(frozen=True)
class Proposal:
    gains: Gains
    nominal: TuningFigures
    worst: TuningFigures
    sea: SeaFigures | None = None


class CornerCases:
    """The ship as given, and the corners of its spread."""

    def __init__(self, config: Config, share: float) -> None:
        self._config, self._ship = config, _at_one_speed(config.ship)
        self.period_s = config.link.update_period_s(link_context(config))
        self.turn_s = turn_time(config)
        nominal = {key: getattr(self._ship, key) for key in _uncertain(self._ship)}
        self.spread = {f"ship.{k}": (v * (1 - share), v * (1 + share)) for k, v in nominal.items()}
        self._members = list(dict.fromkeys([(*nominal.values(),), *product(*self.spread.values())]))
        self._ships = [
            msgspec.structs.replace(self._ship, **dict(zip(nominal, values, strict=True)))
            for values in self._members
        ]
        self._rad_s = np.geomspace(0.003 / self.turn_s, math.pi / self.period_s, 500)
        self._plants = [self._plant(ship, 1j * self._rad_s) for ship in self._ships]

    def evaluate(self, candidates: list[Gains], rate_hz: float) -> list[Proposal]:
        helm = WEATHER_HELM * self._config.rudder.limit_deg
        cases = [*((turn, 0.0) for turn in TURNS_DEG), (0.0, helm)]
        gains = ("emulator.kp", "emulator.ki", "emulator.kd")
        keys = (*gains, *self.spread, "event.0.turn_deg", "sea.rudder_bias_deg")
        runs = product(map(astuple, candidates), self._members, cases)
        values = dict(zip(keys, np.array([sum(run, ()) for run in runs]).T, strict=True))
        rows = np.arange(len(values[keys[0]]))
        outcomes = Outcomes(("overshoot_deg", "rise_s", "settling_s", "heading_rms_deg"), len(rows))
        ArrayRuns(values, outcomes).run([RunGroup(load_config(self._trial(rate_hz)), rows)])
        shape = len(candidates), len(self._members), len(cases)
        found = {name: each.reshape(shape) for name, each in outcomes.figures.items()}
        return [
            self._proposal(each, {name: figures[index] for name, figures in found.items()})
            for index, each in enumerate(candidates)
        ]

    def _proposal(self, gains: Gains, found: dict[str, Array]) -> Proposal:
        margins = [self._margins(gains, *plant) for plant in self._plants]
        nominal = _figures({name: each[:1] for name, each in found.items()}, margins[:1])
        return Proposal(gains, nominal, _figures(found, margins))

    def _trial(self, rate_hz: float) -> Table:
        """One turn in calm water, with sensors that are late as given but have no errors."""
        layer = msgspec.structs.replace(self._config, ship=self._ship).as_layer()
        least_hz = max(ship.min_rate_hz() for ship in self._ships)
        sensors = {name: self._timing(name) for name in ("heading", "yaw_rate")}
        return {
            "ship": layer["ship"],
            "rudder": layer["rudder"],
            "sensors": {name: {"delay_s": s, "rate_hz": hz} for name, (s, hz) in sensors.items()},
            "loop": {
                "clock": "lockstep",
                "rate_hz": max(rate_hz, least_hz),
                "duration_s": RUN_TURNS * self.turn_s,
            },
            "event": [{"at_s": 0, "turn_deg": 0}],
            "criteria": {"final_error_deg": False},
        }

    def _timing(self, sensor: str) -> tuple[float, float]:
        """Its delay, and how often the autopilot gets a new reading."""
        given = self._config.sensors.given().get(sensor)
        delay_s, rate_hz = (given.delay_s, given.rate_hz) if given else (0.0, None)
        return delay_s, min(rate_hz or math.inf, 1 / self.period_s)

    def _plant(self, ship: ShipSettings, s: Any) -> tuple[Any, Any]:
        """From the autopilot's order to the heading and the yaw rate that it reads, when linear."""
        rudder, dt = self._config.rudder, 1 / self._config.loop.rate_hz
        kept = math.exp(-dt / rudder.lag_s) if rudder.lag_s else 0.0
        gear = np.exp(-s * (dt + rudder.delay_s)) * (1 - kept) / (1 - kept * np.exp(-s * dt))
        if rudder.drive != "angle":
            gear = gear / (gear + (1 - np.exp(-s * dt)) / dt * servo_time(rudder, self.period_s))
        heading, yaw_rate = (
            gear * ship.yaw_response(s) * np.exp(-s * (delay_s + (1 / rate_hz - dt) / 2))
            for delay_s, rate_hz in map(self._timing, ("heading", "yaw_rate"))
        )
        return heading / s, yaw_rate

    def _margins(self, gains: Gains, heading: Any, yaw_rate: Any) -> Margins:
        on_heading = gains.kp + gains.ki / (1j * self._rad_s)
        return read_margins(self._rad_s, on_heading * heading + gains.kd * yaw_rate)


def _at_one_speed(ship: ShipSettings) -> ShipSettings:
    """With plain numbers for coefficients that follow the speed."""
    if not isinstance(ship, CoefficientSettings):
        return ship
    primes = [name for name in ship.__struct_fields__ if name.endswith("_prime")]
    plain = dict(zip(ship.symbols, ship.at_start(), strict=True)) | dict.fromkeys(primes)
    return msgspec.structs.replace(ship, speeds_kn=[], design_speed_kn=None, **plain)


def _uncertain(ship: ShipSettings) -> list[str]:
    """K and the slow time constant, or else what moves them most in a hull."""
    if isinstance(ship, CoefficientSettings):
        return list(ship.symbols)[:2]
    return [key for key in ("speed_kn", "gyration", "Iz") if hasattr(ship, key)]


def _figures(found: dict[str, Array], margins: list[Margins]) -> TuningFigures:
    """The worst of some ships. Each of `found` has a row a ship, and a column a case."""
    worst = {name: each.max(axis=0).tolist() for name, each in found.items()}
    tightest = min(margins, key=lambda each: each.phase_margin_deg or 0.0)
    least = {
        name: min((v for each in margins if (v := getattr(each, name)) is not None), default=None)
        for name in ("delay_margin_s", "gain_margin_db", "downward_gain_margin_db")
    }
    peak = max(each.peak_sensitivity for each in margins)
    return TuningFigures(
        **{name: worst[name][:-1] for name in ("overshoot_deg", "rise_s", "settling_s")},
        helm_rms_deg=worst["heading_rms_deg"][-1],
        margins=replace(tightest, peak_sensitivity=peak, **least),
    )
