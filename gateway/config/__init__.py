"""gateway.yaml and the seeds: reading them, finding every fault, and the project that results."""
