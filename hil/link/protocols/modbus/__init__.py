"""Modbus RTU and TCP, with the bench as client or as server. Only this package imports pymodbus."""
