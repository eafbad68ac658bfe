"""Looks for the protocol and baud rate at which a silent or garbled device answers."""

from contextlib import suppress

from hil.base.errors import PortError
from hil.diagnose.probe import WiringProbe
from hil.diagnose.variants import Variant, other_lines
from hil.link.link_diagnosis import detect_protocol, recognisable_protocols
from hil.link.settings import LinkSettings

QUICK_S = 0.18
PATIENT_S = 1.2  # a pilot that speaks unasked does so at least once a second
MIN_NOISE_BYTES = 12  # bytes


def search(probe: WiringProbe, settings: LinkSettings) -> Variant | None:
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


def _try(probe: WiringProbe, variant: Variant, seconds: float) -> Variant | None:
    settings = variant.settings
    seconds += settings.line_time_s(50 if settings.binary else 180)  # the bytes of one exchange
    with suppress(PortError):  # a server may hang up on a foreign protocol, or a driver refuse
        probe.switch(settings)
        is_up = probe.connect(seconds, give_up=lambda: not settings.binary and _is_garbled(probe))
        detected = "nothing" if probe.heard_itself else detect_protocol(probe.heard)
        if is_up or detected == settings.protocol:
            return variant
        if detected in recognisable_protocols():
            return Variant(settings, variant.changes | {"protocol": detected})
    return None


def _is_garbled(probe: WiringProbe) -> bool:
    return len(probe.heard) >= MIN_NOISE_BYTES and detect_protocol(probe.heard) == "noise"
