# The nursery's systems outside Dagster. All but Superset feed the mart `growing_plan`.
project: nursery

sources:
  - name: greenhouse_sensors
    kind: kafka
    path: kafka
    connections:
      readings-sink: {database: nursery}
    owners: [team:operations]

  - name: stock_system
    kind: sql
    path: legacy
    dialect: tsql
    database: nursery
    schema: dbo
    owners: [team:operations]

  - name: sales_targets
    kind: files
    path: uploads/targets.csv
    manual: {by: "team:sales", table: nursery.planning.targets}

  - name: weather_api
    kind: openapi
    path: apis/weather.yaml

  - name: weather_contract
    kind: mappings
    path: mappings
    database: nursery
    schema: main
    owners: [team:data-platform]

  - name: airflow
    kind: airflow
    path: dags
    connections:
      warehouse: {database: nursery, dialect: duckdb}

  # An export of three dashboards over the marts.
  - name: superset
    kind: superset
    path: superset
    owners: [team:analytics]
