"""Outcomes with their design, as the learners and tests see them: survival, a label, and benefit on either."""

from oncostrata.methods.design import Design
from oncostrata.methods.outcomes.base import Outcome
from oncostrata.methods.outcomes.benefit import Benefit
from oncostrata.methods.outcomes.labels import Labels
from oncostrata.methods.outcomes.survival import Survival

__all__ = ["Benefit", "Design", "Labels", "Outcome", "Survival"]
