name: transform
version: "1.0.0"
profile: transform
models:
  transform:
    staging: {+materialized: view}
    marts: {+materialized: table}
