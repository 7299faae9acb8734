"""What every layer uses: errors, limits, files, threads and the registry of kinds."""
