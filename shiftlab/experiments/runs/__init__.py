"""A run's identity, folder, provenance, hardware and tracking."""
