select * from raw.unlisted
