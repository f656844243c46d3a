"""Running work in parallel: on threads, in other processes, or on whatever workers a build has."""
