select
    'shop-' || customer_id as record_id,
    customer_id,
    null as card_number,
    full_name,
    email,
    phone_number,
    signed_up_at as updated_at
from {{ ref('stg_customers') }}

union all

select
    'market-' || card_number,
    null,
    card_number,
    cardholder,
    lower(email),
    replace(mobile, ' ', ''),
    updated_at
from {{ ref('market_customers') }}
