"""What `check` finds in a study before anything is run."""
