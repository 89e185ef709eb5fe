# Prometheus rules, for a scrape job named skillpin. Every web process reports the same figures.
groups:
  - name: skillpin
    rules:
      - alert: SkillpinDown
        expr: absent(up{job="skillpin"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No skillpin process answers /metrics. Check `serve` and the database.
      - alert: SkillpinProcessMissing
        expr: max by (role) (skillpin_processes) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.role }} is alive, so nothing syncs. Run `skillpin doctor`.
      - alert: SkillpinQueueBehind
        expr: max(skillpin_queue_age_seconds) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A job has waited for over 15 minutes. Add workers, or look for a slow or limiting host.
      - alert: SkillpinSourceStale
        expr: >
          max by (source) (skillpin_source_last_success_age_seconds)
          > 3 * max by (source) (skillpin_source_interval_seconds) + 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} has not synced for long. Run `skillpin sources {{ $labels.source }}`."
      - alert: SkillpinCredentialExpiring
        expr: min by (credential) (skillpin_credential_expiry_seconds) < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: The token of {{ $labels.credential }} expires soon. Replace it with `skillpin credential set`.
