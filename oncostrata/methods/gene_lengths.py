"""Counts freed of a gene's length in each sample: tximport's ``lengthScaledTPM`` (Soneson, Love and Robinson 2015).

A longer isoform gives more reads for the same number of molecules. The genes' mean lengths are frozen at training, so
a later sample needs no other sample.
"""

from collections.abc import Iterable

import numpy as np

_DECIMALS = 6
"""Lengths are rounded, so that a gene whose length never varies keeps its counts to the last bit."""


def gene_lengths(reads: np.ndarray, molecules: np.ndarray) -> np.ndarray:
    """From each gene's sums of count, and of count / effective length, over its transcripts. NaN without reads."""
    return np.divide(reads, molecules, out=np.full(len(reads), np.nan), where=molecules > 0).round(_DECIMALS)


def mean_lengths(samples: Iterable[np.ndarray]) -> np.ndarray:
    """Each gene's mean over the samples' `gene_lengths`. One without reads counts with the others' geometric mean."""
    sums, log_sums, known, total = np.zeros(1), np.zeros(1), np.zeros(1), 0
    for lengths in samples:
        sums, log_sums = sums + np.nan_to_num(lengths), log_sums + np.nan_to_num(np.log(lengths))
        known, total = known + ~np.isnan(lengths), total + 1
    stand_in = np.exp(np.divide(log_sums, known, out=np.full(len(known), np.nan), where=known > 0))
    return ((sums + (total - known) * stand_in) / total).round(_DECIMALS)


def length_scaled(counts: np.ndarray, lengths: np.ndarray, means: np.ndarray) -> np.ndarray:
    """One sample's counts as if each gene had its mean length, with the same total. An unknown length is the mean."""
    scaled = counts * np.nan_to_num(means / lengths, nan=1.0)
    return scaled * (counts.sum() / scaled.sum()) if scaled.any() else counts
