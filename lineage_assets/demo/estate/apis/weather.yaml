openapi: 3.1.0
info: {title: Weather, version: "1"}
servers:
  - url: https://weather.example/v1
paths:
  /forecasts:
    get:
      summary: The coming nights at the nursery.
      responses:
        "200":
          description: One item for each night.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties:
                    date: {type: string, format: date}
                    low_fahrenheit: {type: number, description: The lowest temperature of the night.}
