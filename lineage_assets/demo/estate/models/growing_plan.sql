with outlook as (
    select min(low_celsius) as low_celsius from {{ source('weather', 'forecasts') }}
)

select
    products.product_name,
    stock.greenhouse,
    greatest(targets.target_plants - stock.plants, 0) as plants_to_sow,
    least(climate.coldest_celsius, outlook.low_celsius) as lowest_celsius
from {{ source('stock', 'on_hand') }} as stock
inner join {{ source('planning', 'targets') }} as targets on targets.product_id = stock.product_id
inner join {{ source('greenhouse', 'climate') }} as climate on climate.greenhouse = stock.greenhouse
inner join {{ ref('dim_products') }} as products on products.product_id = stock.product_id
cross join outlook
