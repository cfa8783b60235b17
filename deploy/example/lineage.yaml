sources:
  - name: reports
    kind: sql
    path: reports
    dialect: postgres
