# The nursery's systems outside Dagster. All but the last two feed the mart `growing_plan`.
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

  # `lineage docs` links these to the datasets that they name, and finds one out of date.
  - name: runbooks
    kind: documents
    path: runbooks

# dbt tags the warehouse's columns. The shop's export comes before them, and holds the same values.
tags:
  pii: [customers.csv.full_name, customers.csv.email, customers.csv.phone_number]

# Where `lineage entity` may read rows. The path is from the working copy of this file.
entities:
  - url: duckdb:///../nursery.duckdb
