"""A published signature in place of a learner: what every analysis shares of it. See docs/how-to/signatures.md."""
