"""What an auditor asks: the provenance of an AI system or answer, and the data of each evidence pack."""
