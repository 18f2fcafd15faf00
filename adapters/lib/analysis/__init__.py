"""What the adapters dft, irem, thermal and sipi share; docs/guides/analysis.md describes them."""
