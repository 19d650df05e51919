"""The asset graph. `graph` declares it, a module for each asset computes it, and `engine` runs it."""
