database_name: Nursery
sqlalchemy_uri: duckdb:///nursery.duckdb
uuid: 890b2cbc-3b1f-5c57-8eea-3be5937286d5
version: 1.0.0
