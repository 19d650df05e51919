"""A locked model: how it scores a sample, and how it is packed into one file without any patient's data."""
