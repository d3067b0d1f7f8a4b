"""The tasks of alerts and the state of the installation."""
