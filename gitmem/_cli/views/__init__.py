"""Records as lines for a person to read. Views return lines and print nothing."""
