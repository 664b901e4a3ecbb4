"""What every layer needs and none owns: errors, settings, registries, seeds, limits, statistics."""
