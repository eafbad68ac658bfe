"""What identifies the device now, to tell whether stored results are still of that device."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from hil.base.errors import PortError
from hil.config.model import Config
from hil.link.device.usb import USB_KEYS, usb_identity
from hil.link.device.watch import VERSION
from hil.trial.build import ship_alone
from hil.trial.control import Control

Identity = Mapping[str, str]


def differences(then: Identity, now: Identity) -> str:
    """In words; empty if there are none."""
    return ", and ".join(
        f"{key} was {_quoted(then.get(key))} and is {_quoted(now.get(key))}"
        for key in {**then, **now}
        if then.get(key) != now.get(key)
    )


def conflicts(then: Identity, now: Identity) -> str:
    """Only in what both know: a board that has not been reset sends no banner."""
    return differences(*({k: each[k] for k in then if k in now} for each in (then, now)))


def _quoted(text: str | None) -> str:
    return "not known" if text is None else f'"{text}"'


class Devices:
    """Asks each device once."""

    def __init__(self, control: Control) -> None:
        self._control = control
        self._asked: dict[str, Identity] = {}

    def change_since(self, stored: Identity, config: Config) -> str:
        """How the device differs from the one that gave a stored result, if it does."""
        keys = {*stored, *([VERSION] if config.link.version_line else ())}
        if not keys or config.link.emulated:
            return ""
        if keys <= set(USB_KEYS) and (usb := usb_identity(config.link.port)):
            return differences(stored, usb)
        if (key := repr(config.link)) not in self._asked:
            self._asked[key] = self._ask(config)
        return differences(stored, {k: v for k, v in self._asked[key].items() if k in keys})

    def _ask(self, config: Config) -> Identity:
        """A version is known only after connecting, so this runs a trial of one tick."""
        from hil.trial.run import run_trial

        config = ship_alone(config, config.loop.rate_hz)
        config = replace(
            config,
            link=replace(config.link, clock="ship", start="order"),
            loop=replace(config.loop, duration_s=1 / config.loop.rate_hz, max_duration_s=None),
            criteria={},
            output=replace(config.output, report=False),
        )
        with TemporaryDirectory(prefix="hil-device-", ignore_cleanup_errors=True) as folder:
            result = run_trial(config, Path(folder), control=self._control)
        if not (result.ticks or result.link.device.keys() - set(USB_KEYS)):
            raise PortError(
                "To resume, the bench must check that the device is still the same, and it did not "
                f"answer. {' '.join(result.reasons)} The stored results are unchanged."
            )
        return result.link.device
