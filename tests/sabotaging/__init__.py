"""The parts of tests/sabotage.py: clean designs, the faults, and the tools that give the truth."""
