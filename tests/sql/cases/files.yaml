# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
read-csv:
  with: duckdb
  runs: false
  sql: SELECT id FROM read_csv('s3://lake/in/a.csv', header = true, delim = ';') WHERE ok
  want: id = s3://lake/in/a.csv.id; rows s3://lake/in/a.csv.ok
read-csv-with-declared-columns:
  with: duckdb
  runs: false
  sql: |
    SELECT * FROM read_csv('a.csv', columns = {'id': 'INT', 'name': 'TEXT'})
  want: id = file:a.csv.id; name = file:a.csv.name
list-of-files:
  with: duckdb
  runs: false
  sql: SELECT id FROM read_parquet(['a.parquet', 'b.parquet'], union_by_name = true)
  want: id = file:a.parquet.id file:b.parquet.id
path-as-a-table:
  with: duckdb
  runs: false
  sql: SELECT a.id, b.v FROM 'data/a.parquet' a JOIN "data/b.csv" b ON a.id = b.id
  want: id = file:data/a.parquet.id; v = file:data/b.csv.v; rows file:data/a.parquet.id file:data/b.csv.id
format-and-path:
  with: spark
  sql: SELECT id FROM parquet.`s3a://lake/in/a`
  want: id = s3://lake/in/a.id
write-to-a-delta-path:
  with: databricks
  sql: INSERT INTO delta.`/mnt/out` (a) SELECT x FROM read_files('s3://lake/in', format => 'json')
  want: into file:/mnt/out; a = s3://lake/in.x
view-over-a-file:
  with: spark
  sql: CREATE TEMPORARY VIEW v USING csv OPTIONS (path 's3://lake/a.csv', header 'true'); INSERT INTO t (a) SELECT x FROM v
  want: into t; a = s3://lake/a.csv.x
s3-function:
  with: clickhouse
  sql: SELECT * FROM s3('s3://lake/a.csv', 'CSV', 'id UInt8, name String')
  want: id = s3://lake/a.csv.id; name = s3://lake/a.csv.name
openrowset:
  with: tsql
  sql: SELECT r.id FROM OPENROWSET(BULK 'abfss://c@acct/a.parquet', FORMAT = 'PARQUET') AS r
  want: id = abfss://c@acct/a.parquet.id
stage-columns:
  with: snowflake
  sql: SELECT t.$1 AS a, $2::int AS b FROM @landing/in (FILE_FORMAT => 'csv') t
  want: a = @landing/in.$1; b = @landing/in.$2
copy-from-a-stage:
  with: snowflake shop
  sql: COPY INTO audit FROM @landing/in FILE_FORMAT = (TYPE = CSV SKIP_HEADER = 1) ON_ERROR = CONTINUE
  want: into audit; ref = @landing/in.ref; note = @landing/in.note
copy-with-a-transformation:
  with: snowflake
  sql: COPY INTO t (a, b) FROM (SELECT $1:id::int, UPPER($2) FROM @landing/in)
  want: into t; a = @landing/in.$1; b = @landing/in.$2
copy-to-a-stage:
  with: snowflake
  sql: COPY INTO @out/daily FROM (SELECT a FROM t WHERE b) HEADER = TRUE
  want: into @out/daily; a = t.a; rows t.b
pipe:
  with: snowflake shop
  sql: CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO audit FROM @landing/in
  want: into audit; ref = @landing/in.ref; note = @landing/in.note
copy-in-redshift:
  with: redshift
  sql: COPY t (a, b) FROM 's3://lake/in' IAM_ROLE default FORMAT AS CSV IGNOREHEADER 1 GZIP TIMEFORMAT 'auto'
  want: into t; a = s3://lake/in.a; b = s3://lake/in.b
copy-into-an-unknown-table:
  with: redshift
  sql: COPY t FROM 's3://lake/in' IAM_ROLE default PARQUET
  want: into t; * = s3://lake/in.*; gaps unknown_schema
unload:
  with: redshift
  sql: UNLOAD ('SELECT a FROM t WHERE b = ''x''') TO 's3://lake/out' IAM_ROLE default PARQUET
  want: into s3://lake/out; a = t.a; rows t.b
unload-in-athena:
  with: athena
  sql: UNLOAD (SELECT a FROM t) TO 's3://lake/out' WITH (format = 'PARQUET')
  want: into s3://lake/out; a = t.a
copy-to-a-file:
  with: postgres
  sql: COPY t (a, b) TO '/srv/t.csv' WITH (FORMAT csv, HEADER)
  want: into file:/srv/t.csv; a = t.a; b = t.b
psql-copy:
  with: postgres
  sql: \copy t (a) from 'in.csv' csv header
  want: into t; a = file:in.csv.a
copy-a-query:
  with: duckdb
  runs: false
  sql: COPY (SELECT id FROM orders) TO 'out.parquet' (FORMAT parquet)
  want: into file:out.parquet; id = orders.id
copy-into-in-databricks:
  with: databricks
  sql: COPY INTO t FROM (SELECT x AS a FROM 's3://lake/in') FILEFORMAT = PARQUET COPY_OPTIONS ('mergeSchema' = 'true')
  want: into t; a = s3://lake/in.x
export-data:
  with: bigquery
  sql: EXPORT DATA OPTIONS (uri = 'gs://lake/out.csv', format = 'CSV') AS SELECT a FROM m.t
  want: into gs://lake/out.csv; a = m.t.a
load-data-in-bigquery:
  with: bigquery
  sql: LOAD DATA OVERWRITE m.t (a INT64) FROM FILES (format = 'CSV', uris = ['gs://lake/in.csv'])
  want: into m.t; a = gs://lake/in.csv.a
load-data-in-hive:
  with: hive shop
  sql: LOAD DATA LOCAL INPATH '/srv/in' OVERWRITE INTO TABLE audit
  want: into audit; ref = file:/srv/in.ref; note = file:/srv/in.note
load-data-in-mysql:
  with: mysql
  sql: LOAD DATA LOCAL INFILE '/srv/in.csv' INTO TABLE t FIELDS TERMINATED BY ',' IGNORE 1 LINES (a, b)
  want: into t; a = file:/srv/in.csv.a; b = file:/srv/in.csv.b
into-outfile:
  with: mysql
  sql: SELECT a FROM t WHERE b INTO OUTFILE '/srv/out.csv' FIELDS TERMINATED BY ','
  want: into file:/srv/out.csv; a = t.a; rows t.b
bulk-insert:
  with: tsql shop
  sql: BULK INSERT audit FROM '/srv/in.csv' WITH (FIRSTROW = 2)
  want: into audit; ref = file:/srv/in.csv.ref; note = file:/srv/in.csv.note
overwrite-a-directory:
  with: hive
  sql: INSERT OVERWRITE DIRECTORY 's3://lake/out' STORED AS PARQUET SELECT a FROM t
  want: into s3://lake/out; a = t.a
external-table:
  with: hive
  sql: CREATE EXTERNAL TABLE t (a INT) STORED AS PARQUET LOCATION 's3://lake/t'
  want: into t; a = s3://lake/t.a
