"""The web page: a door that a person opens with `gitmem ui`."""
