select
    product_id,
    product_name,
    category,
    {{ from_cents('list_price_cents') }} as list_price,
    {{ from_cents('unit_cost_cents') }} as unit_cost,
    updated_at
from {{ source('shop', 'products') }}
