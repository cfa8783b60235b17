# Written by `lineage review`; commit it. Comments are not kept: put them under `note`.
decisions:
- id: 99189db2cf
  kind: inferred_edge
  decision: accepted
  summary: 'Inferred: raw.orders.amount -> mart.daily.total (aggregation)'
  by: steward
  at: '2025-03-10T12:00:48Z'
- id: c3bfde29bf
  kind: likely_pii
  decision: accepted
  summary: raw.customers.email looks like personal data, and is not tagged
  name: raw.customers.email
  by: steward
  at: '2025-03-10T12:00:49Z'
