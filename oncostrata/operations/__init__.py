"""What can be done with a study. The commands parse their arguments, call one of these, and print."""
