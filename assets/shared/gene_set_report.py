"""What a cohort's report gains from ``gene_sets``."""

from itertools import chain

from markupsafe import Markup

from oncostrata._support.parallel import one_blas_thread
from oncostrata.analyses.base import CohortData, analysis
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.step import Step
from oncostrata.evaluation.gene_sets import gene_set_tests
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.formats.genes.gene_sets import read_gene_sets
from oncostrata.genes.naming import Naming
from oncostrata.genes.signatures import match_signature
from oncostrata.methods.coexpression import build_dictionary, feature_contributions
from oncostrata.reports.regression_tables import gene_set_section
from oncostrata.samples.layer_rows import first_layer


def each_gene_set(step: Step, name: str, data: CohortData, verdict: Verdict, result: Result) -> Markup:
    """Adds an analysis's table of the sets to ``result``, and returns its section. The sets are of the first layer."""
    spec, method = step.cohort.spec, analysis(name)
    if not spec.gene_sets or not hasattr(method, "planning_data") or data.untestable:
        return Markup()
    sets, naming = read_gene_sets(step.source_file(spec.gene_sets)), Naming.of(spec.data, step.source_file)
    matrix = first_layer(data.within_batches(), spec.layers)
    matches = match_signature(list(dict.fromkeys(chain(*sets.values()))), matrix, naming)
    feature_of = dict(zip(matches["name"], matches["feature"], strict=True))
    values, outcome = method.planning_data(data, step.training.spec.train.analyses[name])
    with one_blas_thread(data.executor):
        dictionary = build_dictionary(values if outcome.wrapped else values[:, :0], executor=data.executor)
        contributions = feature_contributions(dictionary, outcome, seed=data.seed)
        rows = {title: [feature_of[gene] for gene in genes] for title, genes in sets.items()}
        table = data.allowing_for_the_pick(gene_set_tests(matrix, rows, contributions, seed=data.seed))
    result.tables[f"{name}_gene_sets"] = table
    return gene_set_section(table, len(sets), alpha=verdict.alpha, positive_z=outcome.higher)
