"""pypilot as a program, with the bench as its motor controller, its IMU and its keypad."""
