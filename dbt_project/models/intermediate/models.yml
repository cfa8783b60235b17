models:
  - name: int_order_lines_priced
    description: What each order line earned and cost.
    columns:
      - name: order_line_id
        description: The line.
      - name: order_id
        description: The order.
      - name: product_id
        description: The product.
      - name: quantity
        description: How many were bought.
      - name: gross_amount
        description: Quantity times price.
      - name: discount
        description: Taken off the whole line.
      - name: cost
        description: Quantity times unit cost.
        data_tests: [not_null]

  - name: int_order_refunds
    description: Refunds added up by order. It is inlined into its readers, and has no table.
    columns:
      - name: order_id
        description: The order.
      - name: refunds
        description: All that was paid back.

  - name: int_order_totals
    description: Each order's lines and refunds, added up.
    columns:
      - name: order_id
        description: The order.
        data_tests: [unique]
      - name: item_count
        description: Plants and supplies in the order.
      - name: gross_revenue
        description: The value of the goods before discounts and refunds.
      - name: discounts
        description: All that was taken off.
      - name: cost_of_goods
        description: What the goods cost us.
      - name: refunds
        description: All that was paid back.

  - name: int_customers_zoned
    description: Customers with their delivery zone.
    columns:
      - name: customer_id
        description: The customer.
      - name: full_name
        description: The name on the account.
      - name: email
        description: The address for receipts.
      - name: phone_number
        description: The number that drivers and the sales team call. Not every customer gives one.
      - name: postcode_area
        description: The letters that start the delivery postcode.
      - name: customer_type
        description: "`trade` or `retail`."
      - name: marketing_opt_in
        description: Whether the customer agreed to hear from us.
      - name: signed_up_at
        description: When the account was opened.
      - name: zone_name
        description: The delivery zone.
        data_tests: [not_null]
      - name: promised_days
        description: The days in transit that we promise in the zone.

  - name: int_delivery_times
    description: How long each completed delivery took.
    columns:
      - name: delivery_id
        description: The delivery.
      - name: carrier
        description: Who carried it.
      - name: zone_name
        description: The delivery zone.
      - name: promised_days
        description: The days in transit that we promise in the zone.
      - name: days_in_transit
        description: Days from shipping to arrival.
        data_tests: [not_null]
