"""How a run ends before its time, and whose fault that is."""

from hil.base.errors import PilotExited, PilotStopped, PortError
from hil.record.summary import Ending
from hil.sim.simulation import ShipFailed

PROGRAM_LOST = ("program-ended", "no-echo")  # it crashed, or it hung


class TrialEnded(Exception):
    """Ends the trial, from wherever the loop is."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending

    @classmethod
    def invalid(cls, code: str, *reasons: str, final: bool = False) -> "TrialEnded":
        return cls(Ending("invalid", reasons, final, code))


def ending_for(error: Exception) -> Ending:
    reasons = (str(error),)
    match error:
        case TrialEnded():
            return error.ending
        case ShipFailed():
            return Ending("failed", reasons, code=error.code, figures={"at_s": error.time})
        case PilotStopped():
            return Ending("invalid", reasons, code="program-stopped")
        case PilotExited():
            return Ending("failed", reasons, code="program-ended")
    return Ending("invalid", reasons, code="port" if isinstance(error, PortError) else "bench")
