-- The newest name and phone number win, and the oldest email address.
select
    golden_id,
    arg_max(full_name, updated_at) as full_name,
    arg_min(email, updated_at) as email,
    arg_max(phone_number, updated_at) as phone_number,
    count(*) as versions
from {{ ref('int_customer_matches') }}
group by golden_id
