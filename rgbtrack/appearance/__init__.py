"""What the object looks like, and how well a picture agrees with that."""
