"""What the loop asks of the system's scheduler."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from hil.base import system
from hil.base.scheduler_alarm import SchedulerAlarm
from hil.realtime.settings import LoopSettings
from hil.record.summary import Grant, Timing

# A slower loop loses little by a wait for its core, and a faster one hardly sleeps.
MIN_ALARM_HZ, MAX_ALARM_HZ = 50, 2000


def request_scheduling(settings: LoopSettings) -> Timing:
    """For this process. Returns what was granted."""
    timing = Timing()
    system.wake_promptly()
    if settings.priority:
        refusal = "not used in lockstep"
        if not settings.lockstep:
            refusal = system.request_priority(settings.priority)
        timing.priority = Grant(settings.priority, not refusal, refusal)
    if settings.cpu is not None:
        refusal = system.request_cpu(settings.cpu)
        timing.cpu = Grant(settings.cpu, not refusal, refusal)
    return timing


@contextmanager
def scheduler_alarm(settings: LoopSettings) -> Iterator[SchedulerAlarm | None]:
    """None where it is of no use, or is not to be had."""
    is_useful = not settings.lockstep and MIN_ALARM_HZ <= settings.rate_hz <= MAX_ALARM_HZ
    with ExitStack() as stack:
        alarm = None
        if is_useful and system.LINUX_64:
            with suppress(OSError):
                alarm = stack.enter_context(closing(SchedulerAlarm()))
        yield alarm
