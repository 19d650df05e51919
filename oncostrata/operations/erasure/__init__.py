"""Erasing a patient: find what holds them, remove or rewrite it, and keep them out of later runs."""
