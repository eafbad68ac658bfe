"""The second run of a trial that has a `[twin]`."""

from collections.abc import Callable

from msgspec.structs import replace

from hil.base.errors import Mismatch, RouteMismatch, SettingError, Unperformable
from hil.base.state import Order, State
from hil.config.model import Config
from hil.plant.sea import SeaSettings
from hil.plant.sensors import SensorsSettings
from hil.sim.demands import with_demands_as_channels
from hil.sim.events import Event
from hil.sim.twin import TwinSettings
from hil.trial.build import ship_alone
from hil.trial.runner import run_one
from hil.trial.turn_time import HARD_OVER, turn_time
from hil.verdict.limits import FINAL_MEASURES, TWIN_MEASURES

SYMMETRIC_DEG = 0.05
_DIRECTIONS = ("wave_from_deg", "wind_from_deg", "current_to_deg")
_ANGLE_SENSORS = ("heading", "heading2", "yaw_rate", "rudder")
_OTHER_SIDE = {"port": "starboard", "starboard": "port"}


def second_run(config: Config, twin: TwinSettings) -> Config:
    """It lasts as long as the first, so the first answers for where both end."""
    first, sign = config.ship.heading_deg, -1 if twin.mirrored else 1

    def direction(degrees: float) -> float:
        return round(first + twin.turned_deg + sign * (degrees - first), 9) % 360

    events = (_event(each, direction, twin) for each in config.event)
    kept = [each for each in events if each.fault not in twin.without]
    has_sea = config.sea.given() or any(event.sea for event in kept)
    northerly = SeaSettings(**dict.fromkeys(_DIRECTIONS, 0.0)) if has_sea else SeaSettings()  # type: ignore[arg-type]
    start_s = config.loop.start_time_s if twin.start_time_s is None else twin.start_time_s
    return replace(
        config,
        ship=replace(config.ship, heading_deg=direction(first)),
        sea=_sea(northerly.changed_by(config.sea), direction, twin.mirrored),
        sensors=_mirrored_sensors(config.sensors) if twin.mirrored else config.sensors,
        event=kept,
        loop=replace(config.loop, start_time_s=start_s, max_duration_s=None),
        criteria={
            name: False if name in FINAL_MEASURES else limit
            for name, limit in config.criteria.items()
            if name not in TWIN_MEASURES
        },
        twin=replace(twin, second=True),
    )


def _event(event: Event, direction: Callable[[float], float], twin: TwinSettings) -> Event:
    changes: dict[str, object] = {
        key: direction(value)
        for key in ("setpoint_deg", "hand_heading_deg")
        if (value := getattr(event, key)) is not None
    }
    if event.sea:
        changes["sea"] = _sea(event.sea, direction, twin.mirrored)
    if twin.mirrored:
        changes |= {k: -v for k in ("turn_deg", "hand_rudder_deg") if (v := getattr(event, k))}
        key, default = event.sizing() if event.fault else ("", 0.0)
        if key == "side":
            changes[key] = _OTHER_SIDE[event.side or "starboard"]
        elif key and event.part == "sensor" and event.subject in _ANGLE_SENSORS:
            changes[key] = -(getattr(event, key) or default)
    if event.fault == "invalid" and twin.invalid_reads is not None:
        changes["reads"] = twin.invalid_reads
    return replace(event, **changes)


def _sea(sea: SeaSettings, direction: Callable[[float], float], mirrored: bool) -> SeaSettings:
    changes = {key: direction(value) for key, value in sea.given().items() if key in _DIRECTIONS}
    if mirrored and sea.rudder_bias_deg:
        changes["rudder_bias_deg"] = -sea.rudder_bias_deg
    return replace(sea, **changes)


def _mirrored_sensors(sensors: SensorsSettings) -> SensorsSettings:
    changes = {}
    for name, table in sensors.given().items():
        if name in _ANGLE_SENSORS:
            signed = (key for key in table.given() if key.startswith(("bias", "drift")))
            changes[name] = replace(table, **{key: -getattr(table, key) + 0.0 for key in signed})
    return replace(sensors, **changes)


def check_twin(config: Config, twin: TwinSettings) -> None:
    """Refuse a twin in which a sound autopilot would steer differently."""
    moved = "twin.mirrored" if twin.mirrored else "twin.turned_deg" if twin.turned_deg else ""
    if moved and config.route:
        raise RouteMismatch(moved, "cannot move a route. Remove one of the two.")
    if moved and any(event.changes("position") for event in config.event):
        raise Mismatch(moved, "cannot move a position to hold. Remove one of the two.")
    if twin.mirrored and config.probe:
        raise SettingError(moved, "cannot mirror a probe. Remove one of the two.")
    if twin.mirrored and not is_symmetric(config):
        raise Mismatch(moved, "needs a ship that turns alike to both sides. Remove it.")
    if config.link.needs_person:
        raise Unperformable("twin", "needs two equal runs, which a person cannot give. Remove it.")
    for fault in twin.without:
        if not any(event.fault == fault for event in config.event):
            raise SettingError("twin.without", f"names {fault}, which no event has. Remove it.")


def is_symmetric(config: Config) -> bool:
    """Whether full helm turns the ship as far to port as to starboard. A single screw does not."""
    if config.ship.why_not_run():
        return True
    alone = ship_alone(with_demands_as_channels(config), config.loop.rate_hz)
    ticks = round(turn_time(config) * config.loop.rate_hz)

    def turned(side: int) -> float:
        def helm(_: State) -> Order:
            return alone.ship.helm_order(side * HARD_OVER)

        heading = run_one(alone, helm, ticks).rows["heading_deg"]
        return float(heading[-1] - heading[0])

    return abs(turned(1) + turned(-1)) < SYMMETRIC_DEG
