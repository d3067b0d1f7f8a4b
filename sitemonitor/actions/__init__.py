"""What people do, with its checks. Pages and the API call the same functions."""
