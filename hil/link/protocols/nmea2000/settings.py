"""NMEA 2000: its checks and its two sides."""

from importlib.util import find_spec

from hil.base.bridge import LIMIT_STATES
from hil.base.errors import SettingError, Unperformable
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.ports.can_frames import BIT_RATE, parse_frame
from hil.link.protocols.budget import overload
from hil.link.protocols.interface import Autopilot, BenchSide, Context, DeviceSide, OneMessage
from hil.link.protocols.nmea2000.pgns import CATALOGUE, CONTROL, PGNS, TICK, Nmea2000Keys
from hil.link.settings import NoOrderCause

FRAME_BITS = 160  # 29-bit identifier, 8 bytes, the most stuff bits, and the gap


class Nmea2000Settings(Nmea2000Keys, kw_only=True):
    """NMEA 2000 on `can://INTERFACE/CHANNEL`. The order comes back in PGN 127245 or 127237."""

    catalogue = CATALOGUE
    transport = "can"
    binary = True

    def check(self) -> None:
        super().check()
        if self.pilot_source == self.source:
            raise SettingError("link.source", "is also the autopilot's address. Choose a free one.")
        self.check_start_and_end()

    def check_message(self, key: str, message: OneMessage) -> None:
        if not (isinstance(message, str) and parse_frame(message)):
            form = "8 hex digits, # and up to 8 bytes in hex, such as 09F10D64#00FF"
            error = SettingError if key.startswith("link") else Unperformable
            raise error(key, f"{message!r} is not a CAN frame. Write {form}.")

    def reported_states(self) -> tuple[str, ...]:
        return ("engaged", "overridden", *LIMIT_STATES)

    def line_faults(self, context: Context) -> tuple[str, ...]:
        return ("traffic",)

    def check_trial(self, context: Context) -> None:
        if not (find_spec("nmea2000") and find_spec("can")):
            remedy = "Install them with: pip install 'hil-bench[nmea2000]'"
            raise SettingError("link.protocol", f"nmea2000 needs extra packages. {remedy}")
        super().check_trial(context)
        if not context.lockstep and self.port_kind == "can":
            self._check_traffic(context)

    def explain_no_order(self, heard: bytes, inbox: Inbox) -> NoOrderCause | None:
        from hil.link.protocols.nmea2000.no_order import explain_no_order

        if inbox.rejected_messages or inbox.echo_trouble or inbox.orders:
            return None
        return explain_no_order(self, heard)

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        from hil.link.protocols.nmea2000.bench import Nmea2000Bench

        return Nmea2000Bench(self, context, inbox, faults)

    def device_side(self, context: Context, autopilot: Autopilot) -> DeviceSide:
        from hil.link.protocols.nmea2000.device import Nmea2000Device

        return Nmea2000Device(self, context, autopilot)

    def _check_traffic(self, context: Context) -> None:
        """Both ends share the bus, so each tick counts with its echo."""
        rates = self.rates_hz(context)
        frames = {TICK: 2} | {number: pgn.frames for number, pgn in PGNS.items()}
        sent = sum(frames[int(name)] * hz for name, hz in rates.items())
        orders = (1 + frames[CONTROL] * self.awaits_report) / self.update_period_s(context)
        if (load := (sent + orders) * FRAME_BITS / BIT_RATE) > 1:
            raise self.too_fast(overload("The frames", load, BIT_RATE), load, context)
