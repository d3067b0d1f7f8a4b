"""Crews and their wearers."""
