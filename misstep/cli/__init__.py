"""The command line. Each command turns options into a job's arguments, and prints its result."""
