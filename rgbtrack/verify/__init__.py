"""What is measured of a pose, and the fitted model that turns it into log-odds."""
