"""Affymetrix arrays: perfect-match intensities from CEL files, then RMA."""
