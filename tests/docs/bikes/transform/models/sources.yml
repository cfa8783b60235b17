version: 2
sources:
  - name: raw
    schema: raw
    tables:
      - name: rides
models:
  - name: fct_rides
    columns:
      - name: ride_id
        data_tests: [unique, not_null]
