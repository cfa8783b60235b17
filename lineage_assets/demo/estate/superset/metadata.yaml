version: 1.0.0
type: Dashboard
timestamp: '2026-01-05T06:00:00+00:00'
