select lead, call from {{ source('crm', 'leads') }}, {{ source('crm', 'calls') }}
