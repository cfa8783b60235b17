# Dagster's settings for a deployment. The local one adds `storage`.

concurrency:
  runs:
    max_concurrent_runs: 8

# Ends a run that never starts, or whose own process was lost with its machine.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600
  cancel_timeout_seconds: 180
  max_runtime_seconds: 21600
  poll_interval_seconds: 30
  free_slots_after_run_end_seconds: 300

# A run that lost a process or its database goes on from where it failed. One whose own code failed does not.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false

# A slow harvest sensor must not hold up the one that delivers events.
sensors:
  use_threads: true
  num_workers: 4

retention:
  sensor:
    purge_after_days:
      skipped: 7
      failure: 30
      success: 30

# Workers share no disk, so a step's output stays in its worker's log.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

telemetry:
  enabled: false
