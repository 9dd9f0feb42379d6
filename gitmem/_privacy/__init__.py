"""Finding and redacting secrets, personal data and purged texts. Pure: no file is touched here."""
