"""GEO's series matrix."""
