"""From stored signals and people's corrections to one timeline per machine; docs/architecture.md has the steps."""
