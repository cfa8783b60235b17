sources:
  - {name: raw, schema: raw, tables: [{name: orders}]}
  - name: files
    config: {meta: {external_location: "fees.csv"}}
    tables: [{name: fees}]
  - name: crm
    schema: raw
    tables:
      - {name: leads, config: {meta: {dagster: {asset_key: [crm]}}}}
      - {name: calls, config: {meta: {dagster: {asset_key: [crm]}}}}
models:
  - {name: staged, columns: [{name: OrderId, description: The order., data_tests: [unique]}]}
  - {name: people, latest_version: 2, versions: [{v: 2}]}
