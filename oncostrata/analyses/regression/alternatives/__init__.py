"""What else could have been fitted, on the same folds: other learners, fewer layers, and panels of other sizes."""
