"""What every layer needs: errors, progress, compiled kernels and flat arrays."""
