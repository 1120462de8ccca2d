"""Names, definitions, families and keywords for clusters."""
