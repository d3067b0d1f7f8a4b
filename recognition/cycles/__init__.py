"""Joint signals to cycles, states and loads."""
