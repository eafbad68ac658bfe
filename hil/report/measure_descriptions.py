"""Each measure in words, for readers who do not know the bench."""

_UNITS = {  # by a name's ending, the longer first
    "_rad_s": " rad/s",
    "_per_min": " a minute",
    "_deg": "°",
    "_pct": " %",
    "_db": " dB",
    "_kn": " kn",
    "_m": " m",
    "_s": " s",
}

DESCRIPTIONS = {
    "final_error_deg": "Largest heading error in the last tenth",
    "overshoot_deg": "Farthest past a new set-point",
    "rise_s": "From 10 to 90 % of a turn",
    "settling_s": "Until the heading stays within 5 % of a turn",
    "heading_rms_deg": "Heading error, root mean square",
    "heading_max_deg": "Largest heading error",
    "order_max_deg": "Largest rudder order, before clipping",
    "rudder_rms_deg": "Rudder angle, root mean square",
    "rudder_travel_deg": "All the rudder's movement, added up",
    "reversals_per_min": "Changes in the rudder's direction",
    "saturated_pct": "Time with the rudder ordered to its limit",
    "rate_limited_pct": "Time with the gear at its full rate",
    "cross_track_rms_m": "Distance from the route, root mean square",
    "cross_track_max_m": "Largest distance from the route",
    "final_position_error_m": "Largest position error in the last tenth",
    "position_rms_m": "Position error, root mean square",
    "position_max_m": "Largest position error",
    "final_depth_error_m": "Largest depth error in the last tenth",
    "depth_rms_m": "Depth error, root mean square",
    "roll_max_deg": "Largest heel",
    "final_speed_error_kn": "Largest speed error in the last tenth",
    "phase_margin_deg": "Further lag at the crossover that would make the loop unstable",
    "gain_margin_db": "Rise in gain that would make the loop unstable",
    "downward_gain_margin_db": "Fall in gain that would make the loop unstable",
    "crossover_rad_s": "Frequency at which the loop's gain is 1",
    "delay_margin_s": "Further delay that would make the loop unstable",
    "peak_sensitivity": "Most that the loop amplifies a disturbance",
    "recovery_s": "Until the heading is back on course, and stays there",
    "reaction_s": "Until the pilot reacts",
    "alarm_count": "Alarms from the pilot",
}


def unit_of(measure: str) -> str:
    """As it is written after a number."""
    return next((unit for ending, unit in _UNITS.items() if measure.endswith(ending)), "")
