name: nursery
version: "1.0.0"
profile: nursery

flags:
  send_anonymous_usage_stats: false

models:
  nursery:
    staging:
      +schema: staging
      +materialized: view
      +group: data_platform
    intermediate:
      +schema: intermediate
      +materialized: view
      +group: data_platform
    customers:
      +schema: intermediate
      +materialized: view
      +group: data_platform
    marts:
      +schema: marts
      +materialized: table

seeds:
  nursery:
    +schema: reference
    +group: operations

snapshots:
  nursery:
    +schema: snapshots
    +group: data_platform
