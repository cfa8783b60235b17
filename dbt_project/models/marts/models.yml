models:
  - name: fct_orders
    description: One row for each order, with what it earned. Each run replaces the orders that were loaded since the last.
    config:
      group: finance
      tags: [daily]
    columns:
      - name: order_id
        description: The order.
        data_tests: [unique, not_null]
      - name: customer_id
        description: The customer.
      - name: order_date
        description: The day on which the order was placed.
      - name: ordered_at
        description: When the order was placed.
      - name: status
        description: How far the order has come.
      - name: channel
        description: Where the order was taken.
      - name: item_count
        description: Plants and supplies in the order.
      - name: gross_revenue
        description: The value of the goods before discounts and refunds.
      - name: discounts
        description: All that was taken off.
      - name: refunds
        description: All that was paid back.
      - name: delivery_fee
        description: The delivery charge. It is not revenue.
      - name: net_revenue
        description: Gross revenue less discounts and refunds.
        data_tests: [not_null]
      - name: cost_of_goods
        description: What the goods cost us.
      - name: loaded_at
        description: When the row was copied from the shop, in UTC.

  - name: dim_customers
    description: One row for each customer, with their order history.
    config:
      group: sales
    columns:
      - name: customer_id
        description: The customer.
        data_tests: [unique, not_null]
      - name: full_name
        description: The name on the account.
      - name: email
        description: The address for receipts.
      - name: phone_number
        description: The number that drivers and the sales team call. Not every customer gives one.
      - name: zone_name
        description: The delivery zone.
      - name: customer_type
        description: "`trade` or `retail`."
      - name: marketing_opt_in
        description: Whether the customer agreed to hear from us.
      - name: first_order_date
        description: The day of the first order that was not cancelled.
      - name: last_order_date
        description: The day of the latest order that was not cancelled.
      - name: order_count
        description: The number of orders.
      - name: lifetime_revenue
        description: Net revenue from all the customer's orders that were not cancelled.

  - name: dim_products
    description: One row for each product.
    config:
      group: operations
    columns:
      - name: product_id
        description: The product.
        data_tests: [unique]
      - name: product_name
        description: The name in the catalogue.
      - name: category
        description: The catalogue section.
      - name: list_price
        description: The catalogue price.
        data_tests: [not_null]
      - name: unit_cost
        description: What one costs to grow or buy in.
      - name: price_changes
        description: How often the product was repriced.

  - name: finance_daily_revenue
    description: Revenue by day as the accounts report it, without cancelled orders.
    config:
      group: finance
      tags: [daily]
    columns:
      - name: order_date
        description: The day on which the order was placed.
        data_tests: [unique]
      - name: order_count
        description: The number of orders.
      - name: gross_revenue
        description: The value of the goods before discounts and refunds.
      - name: refunds
        description: All that was paid back.
      - name: net_revenue
        description: Gross revenue less discounts and refunds.
      - name: gross_margin
        description: Net revenue less the cost of goods.

  - name: sales_daily_revenue
    description: Revenue by day as it was booked, including orders that were later cancelled.
    config:
      group: sales
      tags: [daily]
    columns:
      - name: order_date
        description: The day on which the order was placed.
        data_tests: [unique]
      - name: order_count
        description: The number of orders.
      - name: net_revenue
        description: Gross revenue less discounts and refunds.
      - name: web_revenue
        description: Net revenue from the web shop.

  - name: product_performance
    description: What each product sold and earned.
    config:
      group: sales
    columns:
      - name: product_id
        description: The product.
        data_tests: [unique]
      - name: product_name
        description: The name in the catalogue.
      - name: category
        description: The catalogue section.
      - name: units_sold
        description: Units in orders that were not cancelled.
      - name: revenue
        description: Sales after discounts, before refunds.
      - name: margin
        description: Revenue less cost.
      - name: rank_in_category
        description: 1 for the category's best seller by revenue.

  - name: delivery_performance
    description: How well each carrier keeps our promise in each zone.
    config:
      group: operations
    columns:
      - name: zone_name
        description: The delivery zone.
      - name: carrier
        description: Who carried it.
      - name: deliveries
        description: Completed deliveries.
      - name: average_days
        description: Mean days in transit.
      - name: on_time_share
        description: The share that arrived as promised, from 0 to 1.
        data_tests: [not_null]

  - name: win_back_list
    description: Customers to call, who have not ordered for two weeks.
    config:
      group: sales
    columns:
      - name: customer_id
        description: The customer.
      - name: full_name
        description: The name on the account.
      - name: phone_number
        description: The number that drivers and the sales team call. Not every customer gives one.
        data_tests: [not_null]
      - name: zone_name
        description: The delivery zone.
      - name: lifetime_revenue
        description: Net revenue from all the customer's orders that were not cancelled.
      - name: last_order_date
        description: The day of the latest order that was not cancelled.
