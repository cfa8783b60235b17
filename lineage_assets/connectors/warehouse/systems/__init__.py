"""One module for each database: how its catalog and its history are read."""
