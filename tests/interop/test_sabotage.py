"""The short form of `make sabotage`."""

from sabotage import FAULTS, Saboteur, table


def test_no_harmful_fault_passes_and_every_clean_design_does(tmp_path):
    runs = list(Saboteur(tmp_path, laid_out=["basic/shiftreg"]).runs(48, seed=1))
    assert not [run for run in runs if run.is_wrong], table(runs)
    assert {run.kind for run in runs if run.harmful} == set(FAULTS)
    assert {run.kind for run in runs if not run.fault} == set(FAULTS)
