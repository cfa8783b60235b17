select
    order_id,
    customer_id,
    cast(ordered_at as date) as order_date,
    ordered_at,
    status,
    channel,
    {{ from_cents('delivery_fee_cents') }} as delivery_fee,
    loaded_at
from {{ source('shop', 'orders') }}
