select
    customer_id,
    trim(full_name) as full_name,
    lower(email) as email,
    replace(phone_number, ' ', '') as phone_number,
    postcode_area,
    case when is_trade then 'trade' else 'retail' end as customer_type,
    marketing_opt_in,
    signed_up_at
from {{ source('shop', 'customers') }}
