"""What agent clients need: the text to inject, and their own settings and memory folders."""
