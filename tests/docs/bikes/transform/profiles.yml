transform:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: "{{ env_var('BIKES_DB', '../bikes.duckdb') }}"
      schema: analytics
