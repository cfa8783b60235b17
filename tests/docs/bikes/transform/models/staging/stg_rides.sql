select
    ride_id,
    station_id,
    minutes,
    fare_cents / 100.0 as fare,
    cast(started_at as timestamp) as started_at
from {{ source('raw', 'rides') }}
