shop:
  target: prod
  outputs:
    prod:
      type: postgres
      host: 127.0.0.1
      port: @PORT@
      user: postgres
      password: ""
      dbname: "@DATABASE@"
      schema: marts
