"""Which file or column holds each of a cohort's samples."""
