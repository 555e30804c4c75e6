"""Finding the object's pixels: SAM2 prompting and the mask trackers."""
