models:
  - name: int_customer_records
    description: The customers of the web shop and of the market stall, in one shape. A person may have several.
    columns:
      - name: record_id
        description: The system, and its key for the record.
        data_tests: [unique]
      - name: customer_id
        description: The shop's account, if the record is the shop's.
      - name: card_number
        description: The loyalty card, if the record is the stall's.
      - name: full_name
        description: The name in that system.
      - name: email
        description: The email address, in lower case.
      - name: phone_number
        description: The phone number, without spaces.
      - name: updated_at
        description: When the record was last known to be right.

  - name: int_customer_matches
    description: Each customer record, with the person that it belongs to.
    columns:
      - name: record_id
        description: The system, and its key for the record.
        data_tests: [unique]
      - name: golden_id
        description: The person.
      - name: full_name
        description: The name in that system.
      - name: email
        description: The email address, in lower case.
      - name: phone_number
        description: The phone number, without spaces.
      - name: updated_at
        description: When the record was last known to be right.

  - name: golden_customers
    description: One row for each person, merged from their records in the web shop and at the market stall.
    config:
      schema: marts
      materialized: table
      group: sales
    columns:
      - name: golden_id
        description: The person.
        data_tests: [unique, not_null]
      - name: full_name
        description: The newest name.
      - name: email
        description: The oldest email address.
      - name: phone_number
        description: The newest phone number.
      - name: versions
        description: How many records were merged.
