"""Controllers, wired from estimation, the baseline, compensation and safety."""
