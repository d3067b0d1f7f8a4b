"""The process that watches live cameras: two threads for each, one that recounts and one that holds the leases."""
