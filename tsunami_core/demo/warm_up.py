"""The last step of an installation: `python -m tsunami_core.demo.warm_up`."""

import pandas as pd

from tsunami_core.demo.disk_cache import load_demo_study
from tsunami_core.demo.showcase import make_demo_study
from tsunami_core.training.rank_correlation import compute_rank_correlation


def compile_kernels() -> None:
    """Train, predict and update a small demo, so that Numba caches the kernels that they use."""
    study = make_demo_study(600).changed(use_inspections=True)
    study.groups("district")
    compute_rank_correlation(pd.Series([0.0]), pd.Series([0.0]))  # for a survey's user columns


if __name__ == "__main__":
    compile_kernels()  # the demo may be cached already, by another installation
    load_demo_study()
