"""Frames and arrays in, plain typed results out. Nothing here knows Django or Celery."""
