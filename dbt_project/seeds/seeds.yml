seeds:
  - name: delivery_zones
    description: The areas that we deliver to, and how quickly.
    columns:
      - name: postcode_area
        description: The letters that start the delivery postcode.
        data_tests: [unique]
      - name: zone_name
        description: The delivery zone.
      - name: promised_days
        description: The days in transit that we promise in the zone.

  - name: market_customers
    description: The loyalty cards of the market stall, exported from its till. Many holders also use the web shop.
    config:
      group: sales
      column_types: {mobile: varchar}
    columns:
      - name: card_number
        description: The card.
        data_tests: [unique]
      - name: cardholder
        description: The name as it was typed at the till.
        config:
          tags: [pii]
      - name: email
        description: The address for offers.
        config:
          tags: [pii]
      - name: mobile
        description: The holder's phone number.
        config:
          tags: [pii]
      - name: updated_at
        description: When the card was last edited.
