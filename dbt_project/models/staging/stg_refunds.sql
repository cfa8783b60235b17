select
    refund_id,
    order_id,
    {{ from_cents('amount_cents') }} as amount,
    reason,
    refunded_at
from {{ source('shop', 'refunds') }}
