"""The things simulated: ships, actuators, sea and sensors."""
