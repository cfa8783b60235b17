"""One router for each subject of the REST API."""
