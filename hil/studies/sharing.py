"""Which trials may run at the same time."""

from hil.config.model import Config
from hil.link.settings import LOOPBACK, LinkSettings


def has_own_pilot(link: LinkSettings) -> bool:
    """The emulator, or a program that the trial starts on a port that no other can have."""
    own_port = link.port == LOOPBACK or link.port.endswith(":0")
    return link.emulated or (bool(link.command) and own_port and link.reset == "none")


def may_run_beside_others(config: Config) -> bool:
    """Real time needs the machine to itself, and a person can follow only one trial."""
    link = config.link
    unattended = link.start != "enter" and link.setpoint == "bench"
    return config.loop.lockstep and has_own_pilot(link) and unattended
