"""Looks for the protocol and baud rate at which a silent or garbled device answers."""

from contextlib import suppress

from hil.base.errors import PortError
from hil.diagnose.probe import Probe
from hil.diagnose.variants import Variant, other_lines
from hil.link.link_diagnosis import PROTOCOL_NAMES, detect_protocol
from hil.link.protocols.modbus.settings import ModbusSettings
from hil.link.settings import LinkSettings

QUICK_S = 0.18
PATIENT_S = 1.2  # a pilot that speaks unasked does so at least once a second
ENOUGH_NOISE = 12  # bytes


def search(probe: Probe, settings: LinkSettings) -> Variant | None:
    """A variant under which the device is understood. Its changes are those that were needed."""
    heard_noise, undecided = detect_protocol(probe.heard) == "noise", []
    for variant in other_lines(settings):
        if found := _try(probe, variant, QUICK_S):
            return found
        if variant.settings.protocol == settings.protocol and not _is_garbled(probe):
            undecided.append(variant)
    for variant in undecided if heard_noise else ():
        if found := _try(probe, variant, PATIENT_S):
            return found
    return None


def _try(probe: Probe, variant: Variant, seconds: float) -> Variant | None:
    settings, is_binary = variant.settings, isinstance(variant.settings, ModbusSettings)
    if settings.line_baud:
        characters = 50 if is_binary else 180  # in one exchange
        seconds += characters * settings.character_bits / settings.line_baud
    with suppress(PortError):  # a server may hang up on a foreign protocol, or a driver refuse
        probe.switch(settings)
        probe.talk(seconds, until=lambda: probe.is_up or (not is_binary and _is_garbled(probe)))
        sound = "nothing" if probe.heard_itself else detect_protocol(probe.heard)
        if probe.is_up or sound == settings.protocol:
            return variant
        if sound in PROTOCOL_NAMES:
            return Variant(settings, variant.changes | {"protocol": sound})
    return None


def _is_garbled(probe: Probe) -> bool:
    return len(probe.heard) >= ENOUGH_NOISE and detect_protocol(probe.heard) == "noise"
