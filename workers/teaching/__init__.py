"""The jobs of teaching a camera. They run in a worker of their own, the only process that loads torch."""
