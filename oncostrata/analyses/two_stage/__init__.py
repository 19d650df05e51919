"""The two-stage classifier of a label (Kim 2011). `spec` declares the analysis."""
