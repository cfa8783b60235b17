snapshots:
  - name: product_prices
    description: Each price and cost that a product has had.
    columns:
      - name: product_id
        description: The product.
      - name: list_price
        description: The catalogue price.
      - name: unit_cost
        description: What one costs to grow or buy in.
      - name: updated_at
        description: When the product was last edited.
