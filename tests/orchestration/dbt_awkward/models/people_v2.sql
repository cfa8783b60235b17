select zone from {{ ref('zones') }}
