"""What a trial would record of the device, and whether it restarts while it is checked."""

from collections.abc import Iterator

from hil.diagnose.findings import CheckFinding, fault, note, ok
from hil.diagnose.probe import WiringProbe
from hil.link.device.usb import usb_identity
from hil.link.device.watch import VERSION


def restart_seen(probe: WiringProbe) -> CheckFinding | None:
    """Call it once, when the steps are over."""
    shown, _ = probe.watch.end_trial(lambda *span: False, 0.0, probe.inbox.now)
    if not shown or probe.settings.on_restart == "note":
        return None
    text = (
        f"The autopilot restarted during the check: {shown[0].evidence}. Look for a watchdog "
        "reset, a crash, or a drop in its supply voltage when the rudder moves."
    )
    if probe.settings.banner:
        text += " If it sends that line at other times too, change link.banner."
    return fault("device", "restarted", text, count=len(shown))


def identity(probe: WiringProbe) -> Iterator[CheckFinding]:
    if probe.settings.emulated:
        return
    if known := usb_identity(probe.settings.port) | probe.watch.identity:
        facts = ", ".join(f'{key} "{text}"' for key, text in known.items())
        yield ok("device", "identified", f"A trial records {facts}.")
    if probe.settings.version_line and VERSION not in known:
        text = "No line has matched link.version_line so far. Ask for it in link.at_start."
        yield note("device", "no-version", text)
