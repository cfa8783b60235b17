CREATE OR REPLACE TABLE greenhouse.climate AS
SELECT greenhouse, min(celsius) AS coldest_celsius
FROM greenhouse.readings
GROUP BY greenhouse
