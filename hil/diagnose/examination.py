"""The questions that `hil check` asks of an open port, in order."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice

from msgspec.structs import replace

from hil.base.errors import PortError, SettingError
from hil.config.model import Config
from hil.diagnose.findings import Finding
from hil.diagnose.probe import Probe
from hil.diagnose.replies import judge_replies
from hil.diagnose.search import search
from hil.diagnose.steering import Steering
from hil.diagnose.variants import BAUDS, Variant, other_byte_orders
from hil.emulator.settings import EmulatorSettings
from hil.link.link import JUNK
from hil.link.link_diagnosis import PROTOCOL_NAMES, SEE_CHECK, detect_protocol, explain_silence
from hil.link.ports import Port
from hil.link.ports.address import kind_of
from hil.link.settings import LinkSettings
from hil.trial.build import build_simulation, link_context
from hil.trial.emulator import emulator_gains

ROUND_RATES_HZ = (200, 100, 50, 20, 10, 5, 2, 1)
BOOT_S = 3.0  # a board that restarts when its port opens takes about two


def _patience_s(settings: LinkSettings) -> float:
    starts_up = (
        settings.command or settings.emulated or settings.listens or settings.reset != "none"
    )
    is_default = settings.connect_timeout_s == LinkSettings().connect_timeout_s
    return BOOT_S if is_default and not starts_up else settings.connect_timeout_s


class Examination:
    def __init__(self, config: Config, port: Port) -> None:
        self._config, self._settings, self._context = config, config.link, link_context(config)
        self._working = config.link  # the settings under which the closing lines are understood
        self._probe = Probe(port, config.link, self._context, build_simulation(config).state)

    def run(self, report: Callable[[Finding], None]) -> None:
        try:
            for finding in self._examine():
                report(finding)
        finally:
            with closing(self._probe), suppress(PortError):
                if self._probe.settings is not self._working:
                    self._probe.switch(self._working)
                if not self._probe.end():
                    text = "link.at_end may not have reached the pilot: is it left engaged?"
                    report(Finding("link", "fault", text))

    def _examine(self) -> Iterator[Finding]:
        probe = self._probe
        if self._settings.emulated:
            yield Finding(
                "port", "note", "This is the built-in emulator. For a device, give --port."
            )
        else:
            done = "Started" if self._settings.command else "Opened"
            yield Finding("port", "ok", f"{done} {probe.port.address}.")
        if not self._connect(_patience_s(self._settings)):
            yield from self._find_the_line()
        if not probe.is_up:
            return
        settings = probe.settings
        at = f" at {settings.line_baud} baud" if settings.line_baud else ""
        name = PROTOCOL_NAMES.get(settings.protocol, settings.protocol)
        yield Finding("link", "ok", f"Orders come over {name}{at}.")
        yield from self._examine_orders()

    def _connect(self, patience_s: float) -> bool:
        try:
            return self._probe.connect(patience_s)
        except PortError:
            if kind_of(self._settings.port) != "tcp":
                raise
            return False  # a server may hang up on a protocol that it does not speak

    def _find_the_line(self) -> Iterator[Finding]:
        """No order came. This leaves the probe connected if other settings cure that."""
        probe, settings = self._probe, self._settings
        sound, reason = detect_protocol(probe.heard), self._why_no_order()
        if probe.orders_are_absurd:
            yield self._find_byte_order() or Finding("link", "fault", reason)
        elif sound in PROTOCOL_NAMES and sound != settings.protocol and not probe.heard_itself:
            yield Finding("link", "fault", reason, (f"link.protocol={sound}",))
        elif (sound == settings.protocol and not probe.heard_itself) or settings.command:
            yield Finding("link", "fault", reason)
        else:
            yield from self._search(reason)

    def _search(self, reason: str) -> Iterator[Finding]:
        probe, settings = self._probe, self._settings
        found = search(probe, settings)
        probe.switch(settings)
        if self._connect(0.6):
            return  # it was only slow to start
        if found:
            yield from self._adopt(found)
            return
        yield Finding("link", "fault", reason)
        if kind_of(settings.port) == "serial":
            tried = ", ".join(map(str, sorted(BAUDS)))
            yield Finding("search", "note", f"No order came at any of {tried} baud.")

    def _adopt(self, found: Variant) -> Iterator[Finding]:
        probe, settings = self._probe, self._settings
        yield Finding("link", "fault", _wrong_line(settings, found), found.cure)
        if "protocol" in found.changes:
            return
        probe.switch(found.settings)
        self._working = found.settings
        if refusal := self._refusal(found.settings, self._context.rate_hz):
            fitting = (hz for hz in ROUND_RATES_HZ if not self._refusal(found.settings, hz))
            cure = tuple(f"loop.rate_hz={hz}" for hz in islice(fitting, 1))
            yield Finding("traffic", "fault", refusal, cure)
        if not probe.connect(BOOT_S):
            yield Finding("link", "fault", self._why_no_order())

    def _why_no_order(self) -> str:
        """In a trial's words, less the advice to run this very check."""
        probe = self._probe
        reason = " ".join(explain_silence(probe.settings, probe.heard, probe.inbox))
        return reason.removesuffix(f" {SEE_CHECK}")

    def _refusal(self, settings: LinkSettings, rate_hz: float) -> str:
        """Why a trial at this rate would be refused, if it would."""
        try:
            settings.check_trial(replace(self._context, rate_hz=rate_hz))
        except SettingError as error:
            return str(error)
        return ""

    def _examine_orders(self) -> Iterator[Finding]:
        probe, steering = self._probe, None
        probe.start_ship_time()
        if any(channel.name == "rudder" for channel in self._context.channels):
            steering = Steering(probe)
            steering.measure()
        else:
            probe.talk(1.0)
            yield Finding("sign", "note", "This vessel has no rudder, so signs are not checked.")
        troubles = self._troubles()
        if probe.has_fallen_silent and not (steering and probe.orders_are_absurd):
            yield from troubles
            return
        period_s = probe.settings.update_period_s(self._context)
        reply = judge_replies(probe, period_s, steering.lag_s if steering else None)
        if steering and not steering.makes_sense and (swapped := self._find_byte_order()):
            yield swapped
        else:
            yield from troubles
            yield from steering.findings(self._usual_gain(period_s)) if steering else ()
        yield reply

    def _usual_gain(self, period_s: float) -> float:
        return emulator_gains(replace(self._config, emulator=EmulatorSettings()), period_s).kp

    def _troubles(self) -> list[Finding]:
        probe, settings = self._probe, self._probe.settings
        texts = probe.inbox.troubles() if probe.inbox.rejected.keys() - {JUNK} else []
        if probe.has_fallen_silent:
            why = "" if texts else probe.inbox.echo_trouble
            texts.append(f"The orders stopped for more than link.timeout_s. {why}".strip())
        if settings.start == "engaged" and not probe.inbox.is_engaged:
            texts.append("The pilot does not report that it is engaged, as link.start needs.")
        if self._context.lockstep and not probe.inbox.echoes:
            texts.append('It sends no echo, and lockstep needs one: set loop.clock = "realtime".')
        return [Finding("orders", "fault", text) for text in texts]

    def _find_byte_order(self) -> Finding | None:
        probe = self._probe
        orders_move = bool(probe.inbox.rejected.keys() - {JUNK}) or any(
            order for _, order in probe.orders
        )
        for variant in other_byte_orders(probe.settings, probe.context, orders_move):
            probe.switch(variant.settings)
            if probe.connect(0.5) and self._steers():
                probe.switch(self._working)
                return Finding("registers", "fault", _wrong_byte_order(variant), variant.cure)
        probe.switch(self._working)
        return None

    def _steers(self) -> bool:
        self._probe.start_ship_time()
        return Steering(self._probe).glance()


def _wrong_line(settings: LinkSettings, found: Variant) -> str:
    changes = found.changes
    said = []
    if protocol := changes.get("protocol"):
        said.append(f"The device speaks another protocol, {PROTOCOL_NAMES[str(protocol)]}.")
    if baud := changes.get("baud") or changes.get("order_baud"):
        given = settings.line_baud if "baud" in changes else settings.order_line_baud
        said.append(f"The baud rate is wrong: it works at {baud}, not at {given}.")
    if parity := changes.get("parity"):
        said.append(f"The parity is wrong: it works with {parity}.")
    return " ".join([*said, _settings_to_make(found)])


def _wrong_byte_order(found: Variant) -> str:
    whole_map = "byte_order" in found.changes
    order = found.changes["byte_order" if whole_map else "registers.order.byte_order"]
    swapped = "words" if order in ("ABCD", "CDAB") else "bytes"
    where = "32-bit values" if whole_map else "the order"
    fault = f"The {swapped} of {where} are swapped: it steers with word order {order}."
    return f"{fault} {_settings_to_make(found)}"


def _settings_to_make(found: Variant) -> str:
    lines = [f"link.{key} = {json.dumps(value)}" for key, value in found.changes.items()]
    return f"Set {', '.join(lines)}."
