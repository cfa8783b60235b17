select
    delivery_id,
    order_id,
    carrier,
    shipped_at,
    delivered_at
from {{ source('shop', 'deliveries') }}
