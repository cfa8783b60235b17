models:
  - name: stg_customers
    description: Customers, with tidied contact details.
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
      - name: postcode_area
        description: The letters that start the delivery postcode.
      - name: customer_type
        description: "`trade` or `retail`."
      - name: marketing_opt_in
        description: Whether the customer agreed to hear from us.
      - name: signed_up_at
        description: When the account was opened.

  - name: stg_products
    description: Products, with prices in whole currency units.
    columns:
      - name: product_id
        description: The product.
        data_tests: [unique, not_null]
      - name: product_name
        description: The name in the catalogue.
      - name: category
        description: The catalogue section.
      - name: list_price
        description: The catalogue price.
      - name: unit_cost
        description: What one costs to grow or buy in.
      - name: updated_at
        description: When the product was last edited.

  - name: stg_orders
    description: Orders, with the day on which each was placed.
    columns:
      - name: order_id
        description: The order.
        data_tests: [unique, not_null]
      - name: customer_id
        description: The customer.
        data_tests:
          - relationships:
              arguments:
                to: ref('stg_customers')
                field: customer_id
      - name: order_date
        description: The day on which the order was placed.
      - name: ordered_at
        description: When the order was placed.
      - name: status
        description: How far the order has come.
        data_tests:
          - accepted_values:
              arguments:
                values: [placed, shipped, delivered, cancelled]
      - name: channel
        description: Where the order was taken.
      - name: delivery_fee
        description: The delivery charge. It is not revenue.
      - name: loaded_at
        description: When the row was copied from the shop, in UTC.

  - name: stg_order_lines
    description: Order lines, with prices in whole currency units.
    columns:
      - name: order_line_id
        description: The line.
        data_tests: [unique]
      - name: order_id
        description: The order.
        data_tests:
          - relationships:
              arguments:
                to: ref('stg_orders')
                field: order_id
      - name: product_id
        description: The product.
      - name: quantity
        description: How many were bought.
      - name: unit_price
        description: The price of one when ordered.
      - name: discount
        description: Taken off the whole line.

  - name: stg_refunds
    description: Refunds, in whole currency units.
    columns:
      - name: refund_id
        description: The refund.
        data_tests: [unique]
      - name: order_id
        description: The order.
      - name: amount
        description: Paid back.
      - name: reason
        description: Why the money was paid back.
      - name: refunded_at
        description: When the money was paid back.

  - name: stg_deliveries
    description: Shipments and their arrival.
    columns:
      - name: delivery_id
        description: The delivery.
      - name: order_id
        description: The order.
        data_tests: [unique]
      - name: carrier
        description: Who carried it.
      - name: shipped_at
        description: When it left the nursery.
      - name: delivered_at
        description: When it arrived. Empty while it is on the way.
