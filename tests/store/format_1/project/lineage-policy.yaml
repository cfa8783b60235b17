masking:
  functions: [redact]
rules:
  - {name: approved, datasets: [mart.revenue], require: [lineage, signoff], risk: It is audited.}
  - {name: no-pii, datasets: [mart.*], forbid: [pii]}
