"""The error for a trial that is meant for another vessel, or for one with no route."""

from hil.base.errors import Unperformable


class Mismatch(Unperformable):
    """A key does not go with what the key `other` chose. Where the two come from different
    files, the trial does not apply. Within one file it is a mistake."""

    other, part = "ship.model", "vessel"


class RouteMismatch(Mismatch):
    other, part = "route.waypoints_m", "route"
