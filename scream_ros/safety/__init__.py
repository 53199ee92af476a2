"""The filter and the monitor: they admit v, and know no learners."""
