"""Somatic variants."""
