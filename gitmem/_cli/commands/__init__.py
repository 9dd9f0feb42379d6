"""The commands, by topic. Each docstring is the help; its indented lines are the examples."""
