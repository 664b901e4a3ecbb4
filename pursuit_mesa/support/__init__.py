"""What every layer needs and none owns: errors, settings, seeds, compilation, limits."""
