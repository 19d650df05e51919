"""Errors, digests, threads, progress and scratch space: plumbing that knows nothing of cohorts."""
