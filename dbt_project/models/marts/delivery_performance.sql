select
    zone_name,
    carrier,
    count(*) as deliveries,
    avg(days_in_transit) as average_days,
    avg(case when days_in_transit <= promised_days then 1 else 0 end) as on_time_share
from {{ ref('int_delivery_times') }}
group by zone_name, carrier
