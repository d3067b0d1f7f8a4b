"""A simulated site with exact truth, for training, tests and the demo. Metres and radians; z is up."""
