"""Finds what someone should know now, and tells them once."""
