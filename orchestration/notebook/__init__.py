"""A study from a notebook or a script: `oncostrata.Study`. Like the commands, it only calls the operations."""
