"""The papers' methods. Each module has ``run(features, options, threads) -> Findings``."""
