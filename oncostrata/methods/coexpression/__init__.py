"""A learner that borrows strength within groups of co-expressed genes, as docs/methods/coexpression.md explains.

The steps in order: `dictionary` (blind to the outcome), `weights`, `pruning` and `learner`. `groups` arranges
a model's genes for a reader, and `components` serves the score test.
"""

from oncostrata.methods.coexpression.dictionary import build_dictionary
from oncostrata.methods.coexpression.groups import coexpressed_groups
from oncostrata.methods.coexpression.learner import fit_coexpression
from oncostrata.methods.coexpression.weights import feature_contributions

__all__ = ["build_dictionary", "coexpressed_groups", "feature_contributions", "fit_coexpression"]
