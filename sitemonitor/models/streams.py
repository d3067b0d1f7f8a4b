"""Sensor streams."""
