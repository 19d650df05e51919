"""Simulated data that only the benchmarks and the tests need."""
