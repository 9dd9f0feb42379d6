"""Reading a store a page at a time, for a door that stays open and so can remember what it read."""
