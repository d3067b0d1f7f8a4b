"""Pages and charts. Every figure on them is computed in `sitemonitor`."""
