"""What one browser tab holds. Nothing here is shared between tabs."""
