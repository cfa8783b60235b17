table_name: growing_plan
description: What each greenhouse should sow.
schema: marts
columns:
- column_name: product_name
- column_name: greenhouse
- column_name: plants_to_sow
- column_name: lowest_celsius
metrics: []
uuid: 56d9e447-e1eb-5c6b-83eb-f42f75808652
database_uuid: 890b2cbc-3b1f-5c57-8eea-3be5937286d5
version: 1.0.0
