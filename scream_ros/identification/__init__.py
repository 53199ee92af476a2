"""From no model to a validated one: exploration, estimators, validation and URDF."""
