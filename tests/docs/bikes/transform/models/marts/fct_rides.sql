{{ config(materialized='incremental', unique_key='ride_id') }}
select r.*, s.district
from {{ ref('stg_rides') }} r
join {{ ref('stations') }} s using (station_id)
{% if is_incremental() %}
where r.started_at > (select max(started_at) from {{ this }})
{% endif %}
