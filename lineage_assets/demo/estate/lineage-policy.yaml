# What the nursery's governance asks of its data. `lineage policy` holds the graph against it.

# The systems of record: data may begin here.
origins: [exports/*.csv, care_guides/*]

rules:
  - name: financial-reports
    risk: The accounts are audited each spring.
    datasets: [marts.finance_daily_revenue, reports.zone_revenue]
    require: [lineage, known_origins, owner, description]

  - name: approved-reports
    risk: The board reads these numbers.
    datasets: [dashboard.Finance overview]
    require: [lineage, owner, signoff]

  - name: no-pii-in-reports
    risk: All staff can open these, and customers did not agree to that.
    kinds: [chart, dashboard, exposure]
    forbid: [pii]

  - name: ai-inputs
    risk: Whatever an assistant reads, it may repeat to any customer.
    kinds: [ai]
    may_read: [marts.dim_products, care_guides/*]
    forbid: [pii]
    require: [lineage, owner]

  - name: staging-names
    datasets: [staging.*]
    naming: stg_[a-z_]+
    severity: warn
