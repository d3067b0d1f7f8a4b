"""Trains the shipped models. The only package that imports torch; it needs the `train` extra."""
