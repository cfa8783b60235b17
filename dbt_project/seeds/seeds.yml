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
