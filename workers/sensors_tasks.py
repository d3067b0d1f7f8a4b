"""The tasks of sensor streams, crews and point clouds."""
