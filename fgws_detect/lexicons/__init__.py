"""Word lists and tables shared by attacks and defences."""
