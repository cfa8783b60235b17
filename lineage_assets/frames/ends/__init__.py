"""Where a script meets the world: tables, files, topics and APIs, and the SQL that it hands over."""
