"""Records of this machine's agent sessions. They are never committed or synced."""
