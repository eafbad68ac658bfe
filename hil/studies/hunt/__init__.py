"""`hil hunt`: draw scenarios, hold each to the rules and to its twin, and shrink what fails."""
