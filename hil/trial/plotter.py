"""Serves a running trial to chart plotters, as NMEA 0183.

It works from the rows, in the parent process, so the loop knows nothing of it.
"""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from hil.base.errors import PortError, SettingError
from hil.base.state import State
from hil.base.units import DEG
from hil.config.model import Config
from hil.link.ports.address import Endpoint, endpoint_of
from hil.link.ports.tcp_broadcast import TcpBroadcast
from hil.link.protocols.nmea.framing import frame
from hil.link.protocols.nmea.sentences import SENTENCES, SentenceFields, address_of
from hil.link.protocols.nmea.settings import NmeaSettings
from hil.record.samples import Array
from hil.record.summary import LinkFigures
from hil.trial.build import link_context
from hil.trial.control import Watcher

REAL_TIME_HZ, LOCKSTEP_HZ = 5, 1  # fixes in a second of ship time
MAX_FIXES_AT_ONCE = 100

_SHARED_KEYS = ("origin_lat_deg", "origin_lon_deg", "variation_deg", "start_utc")


class PlotterPorts(ExitStack):
    """Each address stays open from its first trial on, so a plotter keeps its connection."""

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[Endpoint, TcpBroadcast] = {}

    def watchers(self, config: Config) -> list[Watcher]:
        if not config.output.nmea:
            return []
        at = endpoint_of(config.output.nmea)
        if at not in self._open:
            try:
                self._open[at] = self.enter_context(closing(TcpBroadcast(at)))
            except PortError as error:
                raise SettingError("output.nmea", str(error)) from error
        return [PlotterFeed(self._open[at])]


class PlotterFeed(Watcher):
    """Sends the ship as it truly is, whatever its sensors tell the autopilot."""

    def __init__(self, port: TcpBroadcast) -> None:
        self._port = port

    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        link = config.link
        shared = {key: getattr(link, key) for key in _SHARED_KEYS if hasattr(link, key)}
        if config.route and config.route.waypoints:
            start = config.route.waypoints[0]
            shared |= {"origin_lat_deg": start.lat_deg, "origin_lon_deg": start.lon_deg}
        keys = NmeaSettings(talkers={"HDT": "GP"}, **shared)  # gpsd 3.22 skips a gyro's talker, HE
        names = ["RMC", "GGA", "VTG", "HDT", "ROT"]
        names += ["RSA"] * ("rudder" in config.ship.channels()) + ["XDR"] * ("roll_deg" in columns)
        self._sentences = [
            (address_of(keys, name) + b",", SENTENCES[name].fields) for name in names
        ]
        self._fields = SentenceFields(keys, link_context(config))
        self._hz = LOCKSTEP_HZ if config.loop.lockstep else REAL_TIME_HZ
        self._columns = columns
        self._last_row: Array = np.empty((0, len(columns)))

    def rows(self, rows: Array, wire: Sequence[str], link: LinkFigures) -> None:
        rows = np.concatenate([self._last_row, rows])
        self._last_row = rows[-1:]
        periods = np.floor(rows[:, 0] * self._hz + 1e-6)
        before_a_fix = np.flatnonzero(np.diff(periods))[-MAX_FIXES_AT_ONCE:]
        self._port.send(b"".join(self._fix(rows[n], rows[n + 1]) for n in before_a_fix))

    def _fix(self, row_before: Array, row: Array) -> bytes:
        before, now = (dict(zip(self._columns, r.tolist(), strict=True)) for r in (row_before, row))
        step_s = now["t_s"] - before["t_s"]
        state = State(
            time=now["t_s"],
            heading=now["heading_deg"] * DEG,
            yaw_rate=now["yaw_rate_deg_s"] * DEG,
            rudder=now["rudder_deg"] * DEG,
            north=now["north_m"],
            east=now["east_m"],
            north_rate=(now["north_m"] - before["north_m"]) / step_s,
            east_rate=(now["east_m"] - before["east_m"]) / step_s,
            roll=now.get("roll_deg", 0.0) * DEG,
            pitch=now.get("pitch_deg", 0.0) * DEG,
        )
        return b"".join(frame(start + fill(self._fields, state)) for start, fill in self._sentences)
