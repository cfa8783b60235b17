sources:
  - name: warehouse
    kind: warehouse
    url: postgresql://postgres@127.0.0.1:@PORT@/@DATABASE@
  - name: streams
    kind: kafka
    path: kafka
  - name: pipelines
    kind: airflow
    path: dags
    connections:
      warehouse: {namespace: "postgres://127.0.0.1:@PORT@", database: "@DATABASE@"}
  - name: marts
    kind: dbt
    path: dbt
