sources:
  - name: finance
    tables:
      - name: revenue

models:
  - name: shop_revenue
    config:
      meta:
        owner: team-finance
    columns:
      - name: shop
        data_tests: [unique]
