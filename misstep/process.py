"""Whether this process is the `misstep` command, or someone's program that imports misstep."""

is_command = False
