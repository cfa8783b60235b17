select days + 1 as padded from {{ ref('shop', 'zones') }}
