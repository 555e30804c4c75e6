"""Registration, the motion filter, the judge, recovery and the state machine."""
