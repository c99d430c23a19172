every: 1d
artifacts:
  customers:
    file: out/customers-${today}.csv
    not_null: [id, email]
    unique: id
    min_rows: 1
