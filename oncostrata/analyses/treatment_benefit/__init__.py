"""Who benefits from a treatment (Moon, Nguyen and Lee 2021). `spec` declares the analysis."""
