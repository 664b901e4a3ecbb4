"""Why a policy scores as it does, and what replay will lead to."""
