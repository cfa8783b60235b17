{{ config(materialized='ephemeral') }}
select amount * 2 as twice from {{ ref('staged') }}
