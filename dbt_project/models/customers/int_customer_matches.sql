-- A record belongs to the shop account that has its email address, or else its phone number.
select
    records.record_id,
    coalesce('C-' || accounts.customer_id, records.card_number) as golden_id,
    records.full_name,
    records.email,
    records.phone_number,
    records.updated_at
from {{ ref('int_customer_records') }} as records
left join {{ ref('stg_customers') }} as accounts
    on accounts.email = records.email or accounts.phone_number = records.phone_number
qualify row_number() over (
    partition by records.record_id order by accounts.email = records.email desc, accounts.customer_id
) = 1
