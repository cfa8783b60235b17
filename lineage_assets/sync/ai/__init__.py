"""What AI pipelines report of themselves: the records, writing them to the store, and the public client."""
