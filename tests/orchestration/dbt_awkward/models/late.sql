{{ config(tags=['late']) }}
select amount from {{ ref('staged') }}
