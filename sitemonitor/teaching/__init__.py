"""Teaching a camera its site: frames, labels, models and the jobs on them. Nothing here imports torch."""
