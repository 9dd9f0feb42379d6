"""Serving agents: injection, the rules of hooks, background chores and past conversations."""
