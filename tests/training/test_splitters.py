"""Spatial and random cross-validation folds."""

import numpy as np

from tsunami_core.training.splitters import split_randomly, split_spatially


def test_folds_partition_the_rows_and_keep_spatial_groups_intact():
    rng = np.random.default_rng(0)
    rows = np.arange(5, 600)
    zones = rng.integers(25, size=600)
    xy = rng.uniform(0, [100, 5000], (600, 2))
    zone_split = split_spatially(rows, zones, xy, 0)
    block_split = split_spatially(rows, np.full(600, -1), xy, 0)
    fallback_split = split_spatially(rows, np.zeros(600, int), None, 0)
    assert (zone_split.kind, block_split.kind, fallback_split.kind) == ("zones", "blocks", "random")
    for split in (zone_split, block_split, fallback_split, split_randomly(rows, 0)):
        assert sorted(np.concatenate(split.folds)) == list(rows)
    assert sum(len(set(zones[fold])) for fold in zone_split.folds) == 25
    assert all(np.ptp(xy[fold, 1]) < 1300 for fold in block_split.folds)
