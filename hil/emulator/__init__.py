"""The built-in autopilot: a control law behind the device's side of a protocol."""
