project: shop
snapshot: assets.json
sources:
  - {name: warehouse, kind: sql, path: sql, dialect: tsql, namespace: "mssql://db:1433", owners: [team-data]}
  - {name: wiki, kind: documents, path: wiki}
aliases:
  raw.orders: [erp.tbl_orders]
tags:
  finance: [raw.orders.amount]
notify:
  fallback:
    webhook: ${SHOP_HOOK}
