sources:
  - name: shop
    description: The web shop's database, copied each night.
    schema: raw
    config:
      meta:
        owner: data-platform@nursery.example
      loaded_at_field: loaded_at
      freshness:
        warn_after: {count: 26, period: hour}
        error_after: {count: 2, period: day}
    tables:
      - name: customers
        description: One row for each account.
        columns:
          - name: customer_id
            description: The customer.
          - name: full_name
            description: The name on the account.
            config:
              tags: [pii]
          - name: email
            description: The address for receipts.
            config:
              tags: [pii]
          - name: phone_number
            description: The number that drivers and the sales team call. Not every customer gives one.
            config:
              tags: [pii]
          - name: postcode_area
            description: The letters that start the delivery postcode.
          - name: is_trade
            description: True for landscapers and florists with a trade account.
          - name: marketing_opt_in
            description: Whether the customer agreed to hear from us.
          - name: signed_up_at
            description: When the account was opened.
          - name: loaded_at
            description: When the row was copied from the shop, in UTC.
      - name: products
        description: The catalogue as it is today.
        columns:
          - name: product_id
            description: The product.
          - name: product_name
            description: The name in the catalogue.
          - name: category
            description: The catalogue section.
          - name: list_price_cents
            description: The catalogue price, in cents.
          - name: unit_cost_cents
            description: What one costs to grow or buy in, in cents.
          - name: updated_at
            description: When the product was last edited.
          - name: loaded_at
            description: When the row was copied from the shop, in UTC.
      - name: orders
        description: One row for each order, from any channel.
        columns:
          - name: order_id
            description: The order.
          - name: customer_id
            description: The customer.
          - name: ordered_at
            description: When the order was placed.
          - name: status
            description: How far the order has come.
          - name: channel
            description: Where the order was taken.
          - name: delivery_fee_cents
            description: The delivery charge, in cents.
          - name: loaded_at
            description: When the row was copied from the shop, in UTC.
      - name: order_lines
        description: One row for each product in an order.
        columns:
          - name: order_line_id
            description: The line.
          - name: order_id
            description: The order.
          - name: product_id
            description: The product.
          - name: quantity
            description: How many were bought.
          - name: unit_price_cents
            description: The price of one when ordered, in cents.
          - name: discount_cents
            description: Taken off the whole line, in cents.
          - name: loaded_at
            description: When the row was copied from the shop, in UTC.
      - name: refunds
        description: Money paid back. An order can have several.
        columns:
          - name: refund_id
            description: The refund.
          - name: order_id
            description: The order.
          - name: amount_cents
            description: Paid back, in cents.
          - name: reason
            description: Why the money was paid back.
          - name: refunded_at
            description: When the money was paid back.
          - name: loaded_at
            description: When the row was copied from the shop, in UTC.
      - name: deliveries
        description: One row for each order that was shipped.
        columns:
          - name: delivery_id
            description: The delivery.
          - name: order_id
            description: The order.
          - name: carrier
            description: Who carried it.
          - name: shipped_at
            description: When it left the nursery.
          - name: delivered_at
            description: When it arrived. Empty while it is on the way.
          - name: loaded_at
            description: When the row was copied from the shop, in UTC.
