exposures:
  - name: weekly_trading_report
    label: Weekly trading report
    type: dashboard
    description: Last week's revenue and best sellers, read at the Monday meeting.
    url: https://reports.nursery.example/weekly-trading
    owner:
      name: Finance
      email: finance@nursery.example
    depends_on:
      - ref('finance_daily_revenue')
      - ref('sales_daily_revenue')
      - ref('product_performance')
