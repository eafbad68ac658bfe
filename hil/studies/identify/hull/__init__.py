"""Abkowitz's derivatives from logged rudder, heading and track. Radians and SI throughout."""
