"""Two-colour arrays: log ratios from scanner files, print-tip loess, then imputation."""
