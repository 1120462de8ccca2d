"""Two runs compared: the figures, the page and the Markdown summary."""
