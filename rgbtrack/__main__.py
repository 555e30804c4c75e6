"""`python -m rgbtrack`."""

from rgbtrack.cli.main import main

if __name__ == "__main__":
    main()
