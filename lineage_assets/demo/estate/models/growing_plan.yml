sources:
  - name: stock
    tables: [{name: on_hand}]
  - name: planning
    tables: [{name: targets}]
  - name: greenhouse
    tables: [{name: climate}]
  - name: weather
    tables: [{name: forecasts}]

models:
  - name: growing_plan
    description: What to sow in each greenhouse, and the cold that the seedlings must stand.
    config:
      group: operations
    columns:
      - name: plants_to_sow
        description: How far the stock falls short of the sales team's target.
      - name: lowest_celsius
        description: The lower of the greenhouse's coldest reading and the coldest night forecast.
