select
    customers.*,
    zones.zone_name,
    zones.promised_days
from {{ ref('stg_customers') }} as customers
left join {{ ref('delivery_zones') }} as zones on zones.postcode_area = customers.postcode_area
