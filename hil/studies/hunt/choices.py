"""What a hunt can choose from. Times are those of the default ship."""

from hil.config.sources import Table
from hil.studies.hunt.case import (
    ENGAGING,
    FIRST_TURN_S,
    LIMITS,
    OVERRIDE,
    OWN_HEADING,
    Case,
    Fault,
    in_quick_succession,
)

FAULTS = (
    # In a turn.
    Fault("off", "heading", 6, 4, times=4),
    Fault("invalid", "heading", 5, 90),
    Fault("off", "heading", 4, 60, also="yaw_rate"),
    Fault("stuck", "heading", 4, 12),
    Fault("spike", "heading", 5, 10),
    Fault("jump", "heading", 5, 30),
    Fault("off", "yaw_rate", 7, 110),
    Fault("invalid", "yaw_rate", 7, 110),
    Fault("spike", "yaw_rate", 5, 10),
    Fault("stuck", "yaw_rate", 7, 20),
    Fault("off", "rudder", 3, 30),
    Fault("invalid", "rudder", 1, 30),
    Fault("off", "speed", 0, 150),
    Fault("hard-over", "gear", 4, 8),
    Fault("drop", "to-pilot", 5, 10),
    Fault("delay", "to-pilot", 3, 20),
    # The turn is ordered during the fault, or just before it comes for the second time.
    Fault("off", "heading", -9, 170),
    Fault("invalid", "heading", -9, 170),
    Fault("invalid", "heading", -54, 50, times=2),
    Fault("jammed", "gear", -2, 70),
    Fault("slow", "gear", -2, 40),
    # It is over before the turn.
    Fault("invalid", "heading", 0, 0.5, times=18, is_over_first=True),
    Fault("off", "heading", 0, 135, is_over_first=True),
    Fault("off", "yaw_rate", 0, 20, is_over_first=True),
    Fault("invalid", "yaw_rate", 0, 10, times=2, is_over_first=True),
    Fault("invalid", "rudder", 0, 10, is_over_first=True),
)
RARER_FAULTS = (
    Fault("invalid", "heading", 4, 60, also="yaw_rate"),
    Fault("stuck", "rudder", 2, 20),
    Fault("drift", "heading", 0, 100),
    Fault("invalid", "speed", 3, 20),
)
"""These join the others after the first deck."""

SLIGHT_NOISE, GYRO_BIAS = "compass noise of 0.05°", "a rate gyro with a bias of 0.05°/s"
SENSOR_ERRORS: dict[str, Table] = {
    SLIGHT_NOISE: {"heading": {"noise_deg": 0.05}},
    "compass noise of 0.3°": {"heading": {"noise_deg": 0.3}},
    "a compass that reads twice a second, to 0.1°": {
        "heading": {"rate_hz": 2, "resolution_deg": 0.1}
    },
    GYRO_BIAS: {"yaw_rate": {"bias_deg_s": 0.05}},
}

NEAR_SPEED_SHARES, FAR_SPEED_SHARES = (0.8, 1.25), (0.5, 1.6)
TRIMMED_S = 280.0  # an integral has learnt most of a weather helm by then

CONDITIONS = (
    Case(helm_deg=14, helm_ends=True),  # an integral reaches its limit, and must leave it again
    Case(helm_deg=-8),
    Case(fraction_deg=0.9),
    Case(weather="waves"),
    Case(weather="wind"),
    *(Case(operator=action) for action in (ENGAGING, OVERRIDE, LIMITS)),
    Case(operator=OWN_HEADING, helm_deg=5),
    *(Case(sensor_error=name) for name in SENSOR_ERRORS),
    *(Case(speed_share=share) for share in FAR_SPEED_SHARES),
)
"""Each gets a turn of up to 30°."""

MANOEUVRES = (
    *(Case(turns=((FIRST_TURN_S, size),)) for size in (3, 90, 170, 180)),
    Case(turns=in_quick_succession((60, -90))),
    Case(turns=in_quick_succession((10, 10, *[-1] * 38), gap_s=0.5)),
    Case(turns=((TRIMMED_S, -1),), helm_deg=8),
    # Nothing that the twin lacks may disturb a trim.
    Case(turns=((TRIMMED_S, 20),), helm_deg=-8, line=("traffic", "long-line", "junk", "corrupt")),
    Case(turns=((FIRST_TURN_S, 20),), helm_deg=5, fault=Fault("off", "heading", 100, 70)),
    Case(
        turns=((FIRST_TURN_S, 30),), sensor_error=GYRO_BIAS, fault=Fault("off", "heading", 3, 260)
    ),
)

LINES = ("traffic", "long-line", "junk", "split", "corrupt", "drop", "duplicate", "delay")

# The cardinal points, and where a heading outgrows 8 bits, or 16 in hundredths of a degree.
EDGES = (
    *((edge, share) for edge in (0, 180) for share in (0, 0.5, 0.5, 1)),
    *((edge, share) for edge in (90, 270) for share in (0.5, 1)),
    *((edge, 0.5) for edge in (128, 256, 328)),
)
"""A heading, and how far through the first turn it is met."""
