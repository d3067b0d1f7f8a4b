"""The footage behind a figure, with the overlay and the camera's privacy masks."""
