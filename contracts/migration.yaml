repair_attempts: 0
artifacts:
  backfill:
    sql: SELECT count(*) FROM users WHERE email IS NULL
    database: app.db
    equals: 0
  users:
    sql: SELECT id FROM users
    database: app.db
    min_rows: 1
