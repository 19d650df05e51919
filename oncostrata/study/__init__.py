"""A study folder, its settings, and the declarations of assays and analyses. Nothing here imports numpy."""
