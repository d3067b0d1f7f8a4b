"""Sensor logs to cycles and activities."""
