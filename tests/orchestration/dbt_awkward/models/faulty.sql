select amount from {{ ref('staged') }}
