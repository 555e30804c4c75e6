"""Finds an object with no click, from how it looks in another clip and from its mesh."""
