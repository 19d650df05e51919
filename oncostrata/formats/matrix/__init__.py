"""A ready matrix of features and samples."""
