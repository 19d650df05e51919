"""A ready matrix: taken as normalised, so only its gaps and repeated ids are dealt with."""
