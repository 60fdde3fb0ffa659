"""The results for people: a verdict, Markdown tables and a self-contained page."""
