"""Other people's logs of rudder and heading, as they were saved."""
