"""The report on loopback, with editing: its server, its guards and its controls."""
