nursery:
  target: local
  outputs:
    local:
      type: duckdb
      path: "{{ env_var('NURSERY_DUCKDB', 'nursery.duckdb') }}"
      threads: 2
