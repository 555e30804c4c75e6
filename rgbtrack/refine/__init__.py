"""Refines the selected poses of a whole clip against its pictures, and says how far off each may be."""
