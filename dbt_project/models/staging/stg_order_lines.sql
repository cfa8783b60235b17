select
    order_line_id,
    order_id,
    product_id,
    quantity,
    {{ from_cents('unit_price_cents') }} as unit_price,
    {{ from_cents('discount_cents') }} as discount
from {{ source('shop', 'order_lines') }}
