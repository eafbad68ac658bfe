"""The keys of a model that has a hull, so that wind and waves act on it as forces."""

from typing import TYPE_CHECKING, Literal

from hil.base.settings import NotNegative, Positive
from hil.plant.ships.blendermann import COEFFICIENTS
from hil.plant.ships.loads import WATER_DENSITY, Dimensions, Windage
from hil.plant.ships.second_order import SecondOrderSettings

if TYPE_CHECKING:
    WindShape = str
else:
    WindShape = Literal[*COEFFICIENTS]

# Rules of thumb for a cargo ship, for what a config leaves out.
BLOCK_COEFFICIENT, BEAM_IN_DRAUGHTS = 0.6, 3.0
FRONT_HEIGHT_IN_BEAMS, SIDE_HEIGHT_IN_BEAMS = 0.8, 0.4


class HullSettings(SecondOrderSettings, kw_only=True):
    length_m: Positive
    """Length between perpendiculars."""
    beam_m: Positive | None = None
    """Beam, for wind and waves. If not given, it is estimated from the displacement."""
    draught_m: Positive | None = None
    """Draught, for waves. If not given, it is estimated from the displacement."""
    front_area_m2: NotNegative | None = None
    """Area above the water, seen from ahead. If not given, it is 0.8 × beam²."""
    side_area_m2: NotNegative | None = None
    """Area above the water, seen from the side. If not given, it is 0.4 × beam × length."""
    side_centre_m: float = 0.0
    """The centre of the side area, ahead of the origin."""
    wind_shape: WindShape = "cargo"
    """The kind of ship, which chooses Blendermann's wind coefficients."""
    weather_helm_deg: float = 0.0
    """The turning effect of a side wind as fast as the ship, given as a rudder angle. It adds to
    the effect of the wind areas. If it is not 0, areas that are not given are 0."""

    def mass(self) -> float:
        """In kg, without the added mass."""
        raise NotImplementedError

    def dimensions(self) -> Dimensions:
        mass, beam, draught = self.mass(), self.beam_m, self.draught_m
        section = mass / (WATER_DENSITY * BLOCK_COEFFICIENT * self.length_m)
        if draught is None:
            draught = (section / BEAM_IN_DRAUGHTS) ** 0.5 if beam is None else section / beam
        return Dimensions(self.length_m, section / draught if beam is None else beam, draught, mass)

    def windage(self) -> Windage:
        length, beam, *_ = self.dimensions()
        beam = beam * (self.weather_helm_deg == 0)
        front, side = self.front_area_m2, self.side_area_m2
        return Windage(
            self.wind_shape,
            length,
            FRONT_HEIGHT_IN_BEAMS * beam * beam if front is None else front,
            SIDE_HEIGHT_IN_BEAMS * beam * length if side is None else side,
            self.side_centre_m,
            side_height=0.0,
        )

    def feels_wind(self) -> bool:
        windage = self.windage()
        return bool(windage.front_area or windage.side_area or self.weather_helm_deg)
