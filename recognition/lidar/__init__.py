"""Point cloud sequences beside a video, to activities."""
