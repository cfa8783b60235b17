"""Evidence packs: one HTML file that holds its own data and checksums."""
