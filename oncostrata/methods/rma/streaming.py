"""RMA over any number of arrays, a few at a time.

Background correction keeps the order of an array's probes, so after quantile normalisation an array is wholly
described by its ranks. Fitting sorts each array once, to get its ranks and its share of the target; then polishes
runs of probe sets across all arrays; then summarises each block by the very code that serves later arrays.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import InputError, Problem, Problems, refuse
from oncostrata._support.parallel import stream
from oncostrata._support.scratch import scratch_folder
from oncostrata.methods.rma.background import fit_background
from oncostrata.methods.rma.median_polish import fit_probe_sets, summarise_probe_sets
from oncostrata.methods.rma.quality import intensity_quartiles, quality_table
from oncostrata.methods.rma.quantile import rank_probes, rank_values
from oncostrata.methods.rma.reference import RmaReference
from oncostrata.methods.rma.spool import Spooled, read_across, spool

Block = Callable[[], np.ndarray]
"""A picklable callable that loads a few arrays' perfect-match intensities, float32 (arrays x probes)."""

RANKS_PER_TASK = 1 << 23
PROBES_PER_TASK = 1 << 14


@dataclass(frozen=True, eq=False)
class RmaFit:
    reference: RmaReference
    summaries: np.ndarray
    """log2, probe sets x arrays, in Fortran order."""
    quality: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Sorted:
    """What sorting a block gives besides its ranks."""

    corrected_sum: np.ndarray
    intensity: np.ndarray
    faults: list[tuple[Problem, ...]]
    """Per array. Only the caller knows which arrays these are, and so can name them."""


def fit_rma(
    blocks: Sequence[Block],
    offsets: np.ndarray,
    *,
    scratch: Path,
    executor: Executor | None = None,
    names: Sequence[str] = (),
) -> RmaFit:
    """RMA of all the blocks' arrays; probe set ``s`` is the probes from ``offsets[s]`` up to ``offsets[s + 1]``.

    ``scratch`` holds 4 bytes per probe and array meanwhile, and every worker must reach it. ``names`` are the
    arrays' names in messages.
    """
    if not blocks:
        raise refuse("There are no arrays to normalise")
    offsets = np.array(offsets, np.int64)
    with scratch_folder(scratch, "ranks-") as folder:
        tasks = [(block, folder / str(number)) for number, block in enumerate(blocks)]
        total, spooled, intensities, faults = np.zeros(offsets[-1]), [], [], []
        for ranks, block in stream(_spool_block, tasks, len(total), executor=executor, label="Sorting arrays"):
            total += block.corrected_sum
            spooled.append(ranks)
            intensities.append(block.intensity)
            faults += block.faults
        _raise_faults(faults, names)
        arrays = len(faults)
        target = total / arrays
        levels = np.log2(rank_values(target))

        runs = _runs(offsets, arrays)
        fits = stream(_fit_run, runs, spooled, levels, executor=executor, label="Fitting probe sets")
        reference = RmaReference(target, offsets, *map(np.concatenate, zip(*fits, strict=True)))

        summaries, qualities, column = np.empty((len(offsets) - 1, arrays), order="F"), [], 0
        pairs = list(zip(spooled, intensities, strict=True))
        for values, quality in stream(
            _summarise_spooled, pairs, reference, levels, executor=executor, label="Summarising arrays"
        ):
            summaries[:, column : column + len(quality)] = values
            column += len(quality)
            qualities.append(quality)
    return RmaFit(reference, summaries, pd.concat(qualities, ignore_index=True))


def apply_rma(
    blocks: Sequence[Block], reference: RmaReference, *, executor: Executor | None = None, names: Sequence[str] = ()
) -> tuple[np.ndarray, pd.DataFrame]:
    """Summaries (probe sets x arrays, Fortran order) and quality, each array's from it and the reference alone."""
    if not blocks:
        raise refuse("There are no arrays to normalise")
    levels = np.log2(rank_values(reference.target))
    # The number of arrays is known only at the end. A bytearray grows in place, where joining parts would double.
    summaries, qualities, faults = bytearray(), [], []
    for values, quality, block_faults in stream(
        _apply_block, blocks, reference, levels, executor=executor, label="Normalising arrays"
    ):
        summaries += values.tobytes(order="F")
        qualities.append(quality)
        faults += block_faults
    _raise_faults(faults, names)
    return np.frombuffer(summaries).reshape(len(faults), -1).T, pd.concat(qualities, ignore_index=True)


def _sort_block(block: Block, probes: int, *, correct: bool) -> tuple[np.ndarray, _Sorted]:
    arrays = block()
    if arrays.ndim != 2 or arrays.shape[1] != probes:
        raise refuse(
            f"The arrays have {arrays.shape[-1]:,} probes, but the layout or reference has {probes:,}",
            "Use the layout of the training arrays",
        )
    ranks = np.zeros(arrays.shape, np.int32)
    corrected_sum, intensity, faults = np.zeros(probes), np.zeros((len(arrays), 3)), []
    for number, intensities in enumerate(arrays):
        problems = Problems()
        with problems.gathering():
            array = rank_probes(intensities)
            ranks[number], intensity[number] = array.ranks, intensity_quartiles(array)
            if correct:
                corrected = fit_background(array.values, array.counts).correct(array.values)
                corrected_sum += np.repeat(corrected, array.counts)
        faults.append(tuple(problems))
    return np.ascontiguousarray(ranks.T), _Sorted(corrected_sum, intensity, faults)


def _spool_block(task: tuple[Block, Path], probes: int) -> tuple[Spooled, _Sorted]:
    block, file = task
    ranks, result = _sort_block(block, probes, correct=True)
    return spool(ranks, file), result


def _runs(offsets: np.ndarray, arrays: int) -> list[np.ndarray]:
    """Split ``offsets`` into runs of whole probe sets whose ranks on all arrays take a bounded memory."""
    probes = max(1, min(PROBES_PER_TASK, RANKS_PER_TASK // arrays))
    cuts = np.unique(np.searchsorted(offsets, [*range(0, offsets[-1], probes), offsets[-1]]))
    return [offsets[first : last + 1] for first, last in pairwise(cuts)]


def _fit_run(offsets: np.ndarray, spooled: Sequence[Spooled], levels: np.ndarray) -> tuple[np.ndarray, ...]:
    return fit_probe_sets(read_across(spooled, int(offsets[0]), int(offsets[-1])), levels, offsets - offsets[0])


def _summarise(
    ranks: np.ndarray, intensity: np.ndarray, reference: RmaReference, levels: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    summaries, errors = summarise_probe_sets(
        ranks, levels, reference.offsets, reference.probe_effects, reference.residual_scales
    )
    return summaries, quality_table(intensity, summaries, errors, reference)


def _summarise_spooled(
    task: tuple[Spooled, np.ndarray], reference: RmaReference, levels: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    ranks, intensity = task
    return _summarise(ranks.read(0, len(reference.target)), intensity, reference, levels)


def _apply_block(
    block: Block, reference: RmaReference, levels: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame, list[tuple[Problem, ...]]]:
    ranks, result = _sort_block(block, len(reference.target), correct=False)
    return *_summarise(ranks, result.intensity, reference, levels), result.faults


def _raise_faults(faults: Sequence[tuple[Problem, ...]], names: Sequence[str]) -> None:
    problems = [
        replace(problem, place=f"array {names[number] if len(names) else number + 1}")
        for number, own in enumerate(faults)
        for problem in own
    ]
    if problems:
        raise InputError(*problems)
