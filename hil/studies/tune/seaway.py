"""Try gains on the ship as given, holding its course in the config's own sea."""

from dataclasses import astuple, dataclass, fields
from itertools import accumulate

import numpy as np

from hil.config.model import Config
from hil.control.pid import Gains
from hil.plant.sea import SeaSettings
from hil.trial.array_runs import ArrayRuns, Outcomes, RunGroup
from hil.trial.load import load_config

MIN_RUN_S, RATE_HZ = 400.0, 5.0


@dataclass(frozen=True)
class SeaFigures:
    heading_rms_deg: float
    rudder_travel_deg: float  # in a minute
    rate_limited_pct: float


def roughest_sea(config: Config) -> SeaSettings | None:
    """Of those that the trial goes through. None if none has waves or gusts."""

    def roughness(sea: SeaSettings) -> tuple[float, ...]:
        waves = sea.waves()
        return waves.yaw or 0.0, waves.height, (sea.wind_kn or 0.0) * (sea.gust_pct or 0.0)

    sea = max(accumulate(config.seas(), SeaSettings.changed_by), key=roughness)
    return sea if any(roughness(sea)) else None


class Seaway:
    """With the sensors' errors too. `emulator` has the keys other than the gains."""

    def __init__(
        self, config: Config, sea: SeaSettings, run_s: float, emulator: dict[str, object]
    ) -> None:
        layer, self._run_s = config.as_layer(), max(run_s, MIN_RUN_S)
        rate_hz = min(config.loop.rate_hz, max(RATE_HZ, config.ship.min_rate_hz()))
        self._config = load_config(
            {name: layer[name] for name in ("seed", "ship", "rudder", "sensors")},
            {
                "sea": sea.given(),
                "emulator": emulator,
                "loop": {"clock": "lockstep", "rate_hz": rate_hz, "duration_s": self._run_s},
                "event": [],
                "criteria": {"final_error_deg": False},
            },
        )

    def evaluate(self, candidates: list[Gains]) -> list[SeaFigures]:
        keys = (f"emulator.{gain.name}" for gain in fields(Gains))
        values = dict(zip(keys, np.array([*map(astuple, candidates)]).T, strict=True))
        outcomes = Outcomes((each.name for each in fields(SeaFigures)), len(candidates))
        ArrayRuns(values, outcomes).run([RunGroup(self._config, np.arange(len(candidates)))])
        outcomes.figures["rudder_travel_deg"] *= 60 / self._run_s
        return [SeaFigures(*each) for each in np.array([*outcomes.figures.values()]).T.tolist()]
