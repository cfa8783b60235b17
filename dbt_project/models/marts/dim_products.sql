with changes as (
    select product_id, count(dbt_valid_to) as price_changes
    from {{ ref('product_prices') }}
    group by product_id
)

select
    products.product_id,
    products.product_name,
    products.category,
    products.list_price,
    products.unit_cost,
    changes.price_changes
from {{ ref('stg_products') }} as products
left join changes on changes.product_id = products.product_id
