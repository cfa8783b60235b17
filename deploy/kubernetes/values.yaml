# Values for Dagster's Helm chart. Change the image and the host; docs/deployment.md lists the two secrets.

dagster-user-deployments:
  deployments:
    - name: code
      image:
        repository: lineage-assets
        tag: "0.1.0"
        pullPolicy: IfNotPresent
      dagsterApiGrpcArgs: [--python-file, /opt/dagster/code/definitions.py]
      port: 3030
      envSecrets:
        - name: lineage
      includeConfigInLaunchedRuns:
        enabled: true

# Each run gets a pod, which hands its steps to the workers of workloads.yaml. The chart's own Celery workers
# would start one more pod for every step.
runLauncher:
  type: K8sRunLauncher
  config:
    k8sRunLauncher:
      imagePullPolicy: IfNotPresent

postgresql:
  enabled: false
  postgresqlHost: postgres
  postgresqlUsername: dagster
  postgresqlDatabase: dagster
  # SQLAlchemy 2.1 would choose psycopg 3, with which dagster-postgres fails.
  postgresqlScheme: postgresql+psycopg2
generatePostgresqlPasswordSecret: false

dagsterDaemon:
  runMonitoring:
    enabled: true
    startTimeoutSeconds: 600
    maxRuntimeSeconds: 21600
    freeSlotsAfterRunEndSeconds: 300
  runRetries:
    enabled: true
    maxRetries: 2
    retryOnAssetOrOpFailure: false

retention:
  enabled: true
  sensor:
    purgeAfterDays:
      skipped: 7
      failure: 30
      success: 30

telemetry:
  enabled: false
