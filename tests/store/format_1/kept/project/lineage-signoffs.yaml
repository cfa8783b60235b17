# Written by `lineage signoff`; commit it. Comments are not kept.
signoffs:
- dataset: mart.revenue
  namespace: mssql://db:1433
  by: controller@example.com
  at: '2025-03-10T12:00:51.476459Z'
  hash: e7814eb80574b611f2da037744e612f757142d87bb5658577bb2ef55ace3cfe8
  note: First quarter
  upstream: |
    d4b27ee3b535 mart.revenue
    a164ab9bb5dd raw.customers
    206b4c8b28ca raw.orders
    b6e1488a597d stg.sales
