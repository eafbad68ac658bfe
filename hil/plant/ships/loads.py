"""What the weather puts on a hull, and what it needs to know of the hull to do so."""

from dataclasses import dataclass
from operator import add
from typing import NamedTuple

WATER_DENSITY = 1025.0


class Load(NamedTuple):
    """Forces in N along the hull's axes (forward, to starboard, down), and moments in N·m about
    them, at the model's origin. A model takes those of the axes on which it moves."""

    X: float = 0.0
    Y: float = 0.0
    Z: float = 0.0
    K: float = 0.0
    M: float = 0.0
    N: float = 0.0


NO_LOAD = Load()


@dataclass(slots=True)
class Weather:
    """What acts on the hull during one step. Velocities point the way the air or water goes."""

    current_north: float = 0.0
    current_east: float = 0.0
    wind_north: float = 0.0
    wind_east: float = 0.0
    wind_load: Load = NO_LOAD
    wave_load: Load = NO_LOAD

    @property
    def load(self) -> Load:
        """The whole outside load, which is held over the step."""
        if self.wave_load is NO_LOAD:
            return self.wind_load
        return Load(*map(add, self.wind_load, self.wave_load))


class Dimensions(NamedTuple):
    """A hull's main dimensions in m, and its mass in kg without the added mass."""

    length: float
    beam: float
    draught: float
    mass: float
    metacentric_height: float = 0.0  # of a hull that rolls


class Windage(NamedTuple):
    """What the wind meets, in SI. `kind` names a row of Blendermann's table."""

    kind: str
    length: float
    front_area: float
    side_area: float
    side_centre: float  # ahead of the origin
    side_height: float  # above it
