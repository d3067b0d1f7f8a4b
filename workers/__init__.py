"""Celery tasks: load a row, call recognition, store the result."""
