"""Still scenes: the camera's path from the whole picture, and one pose for each object in it."""
