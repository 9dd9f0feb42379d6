"""Reading agents' transcripts. Hooks use this on every turn, so it imports little."""
