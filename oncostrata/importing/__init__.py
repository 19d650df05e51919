"""From a user's folder, a portal's download or a GEO series to a cohort folder."""
