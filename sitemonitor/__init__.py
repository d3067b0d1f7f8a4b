"""The Django project: models, the timeline and its figures, the API and the commands."""
