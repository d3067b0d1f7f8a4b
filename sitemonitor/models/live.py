"""Cameras that are watched live."""
