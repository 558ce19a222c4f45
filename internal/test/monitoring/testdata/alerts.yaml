# For promtool test rules. Its clock starts at 0, so a timestamp is a number of seconds from then.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a sound provider and fleet
    interval: 1m
    input_series:
      - &leader {series: 'leader_election_master_status{job="provider-cloudstack"}', values: 1+0x240}
      - {series: 'cloudstack_cluster_api_serving{pod="leader"}', values: 1+0x240}
      - {series: 'cloudstack_cluster_api_serving{pod="standby"}', values: 0+0x240}
      - {series: 'cloudstack_api_calls_total{endpoint="a",outcome="Success"}', values: 0+60x240}
      - {series: 'cloudstack_api_calls_total{endpoint="a",outcome="Unavailable"}', values: 0+1x240}
      - {series: 'cloudstack_api_call_duration_seconds_bucket{endpoint="a",le="1"}', values: 0+60x240}
      - {series: 'cloudstack_api_call_duration_seconds_bucket{endpoint="a",le="+Inf"}', values: 0+60x240}
      - {series: cloudstack_pending_deletion_oldest_seconds, values: 172800+60x240}
      - {series: 'cloudstack_cluster_phase{cluster_namespace="team",cluster_name="lab",phase="Hibernated"}', values: 1+0x240}
      - {series: 'cloudstack_cluster_phase{cluster_namespace="team",cluster_name="web",phase="Updating"}', values: 1+0x170}
      - {series: 'cloudstack_cluster_certificates_expiry_timestamp_seconds{cluster_namespace="team",cluster_name="web"}', values: 604800+0x240}
      - {series: 'cloudstack_cluster_version_expiry_timestamp_seconds{cluster_namespace="team",cluster_name="web"}', values: 2592000+0x240}
      - {series: 'cloudstack_cluster_warning{cluster_namespace="team",cluster_name="web",reason="VersionDeprecated"}', values: 1+0x240}
      - {series: 'cloudstack_rollout_phase{rollout="march",phase="Paused"}', values: 1+0x240}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[4h])', eval_time: 4h, exp_samples: []}

  - name: a provider in trouble
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="provider-cloudstack"}', values: 0+0x60}
      - {series: cloudstack_cluster_api_serving, values: 0+0x60}
      - {series: 'cloudstack_api_calls_total{endpoint="a",outcome="Unavailable"}', values: 0+60x60}
      - {series: 'cloudstack_api_calls_total{endpoint="b",outcome="AuthenticationFailed"}', values: 0+1x60}
      - {series: 'cloudstack_api_call_duration_seconds_bucket{endpoint="a",le="5"}', values: 0+30x60}
      - {series: 'cloudstack_api_call_duration_seconds_bucket{endpoint="a",le="30"}', values: 0+60x60}
      - {series: 'cloudstack_api_call_duration_seconds_bucket{endpoint="a",le="+Inf"}', values: 0+60x60}
      - {series: 'cloudstack_api_calls_held_off_total{endpoint="a",reason="Throttled"}', values: 0+1x60}
      - {series: 'cloudstack_jobs_total{endpoint="a",result="Failed"}', values: 0+1x60}
      - {series: 'cloudstack_managed_resource_blocked{kind="Network",reason="NotFound"}', values: 1+0x60}
      - {series: cloudstack_pending_deletion_oldest_seconds, values: 260000+60x60}
      - {series: 'controller_runtime_reconcile_errors_total{job="provider-cloudstack",controller="network"}', values: 0+60x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="CloudStackProviderDown"}', value: 1}
          - {labels: '{alertname="CloudStackClustersNotServed"}', value: 1}
          - {labels: '{alertname="CloudStackUnreachable"}', value: 1}
          - {labels: '{alertname="CloudStackRefusesKeys"}', value: 1}
          - {labels: '{alertname="CloudStackSlow"}', value: 1}
          - {labels: '{alertname="CloudStackCallsHeldOff"}', value: 1}
          - {labels: '{alertname="CloudStackJobsFailing"}', value: 1}
          - {labels: '{alertname="CloudStackResourcesBlocked"}', value: 1}
          - {labels: '{alertname="CloudStackDeletionOverdue"}', value: 1}
          - {labels: '{alertname="CloudStackProviderErrors"}', value: 1}

  - name: a fleet in trouble
    interval: 1m
    input_series:
      - *leader
      - {series: 'cloudstack_cluster_warning{cluster_namespace="team",cluster_name="lab",reason="CertificatesExpiring"}', values: 1+0x240}
      # These end in five days and one hour.
      - {series: 'cloudstack_cluster_certificates_expiry_timestamp_seconds{cluster_namespace="team",cluster_name="lab",pod="a"}', values: 435600+0x240}
      - {series: 'cloudstack_cluster_version_expiry_timestamp_seconds{cluster_namespace="team",cluster_name="old"}', values: 86400+0x240}
      - {series: 'cloudstack_cluster_phase{cluster_namespace="team",cluster_name="web",phase="Degraded"}', values: 1+0x240}
      - {series: 'cloudstack_cluster_phase{cluster_namespace="team",cluster_name="new",phase="Provisioning"}', values: 1+0x240}
      - {series: 'cloudstack_rollout_phase{rollout="march",phase="Stopped"}', values: 1+0x240}
    alert_rule_test:
      - {alertname: CloudStackClusterCertificatesEnding, eval_time: 1h, exp_alerts: []}
      - alertname: CloudStackClusterCertificatesEnding
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: critical, cluster_namespace: team, cluster_name: lab}
            exp_annotations:
              summary: The certificates of team/lab end in less than five days, or have ended.
              description: Wake the cluster or mend its control plane now. After their end, they must be renewed by hand.
    promql_expr_test:
      - expr: count by (alertname, cluster_name, rollout) (ALERTS{alertstate="firing"})
        eval_time: 190m
        exp_samples:
          - {labels: '{alertname="CloudStackClusterCertificatesExpiring",cluster_name="lab"}', value: 1}
          - {labels: '{alertname="CloudStackClusterCertificatesEnding",cluster_name="lab"}', value: 1}
          - {labels: '{alertname="CloudStackClusterVersionEnding",cluster_name="old"}', value: 1}
          - {labels: '{alertname="CloudStackClusterDegraded",cluster_name="web"}', value: 1}
          - {labels: '{alertname="CloudStackClusterStuck",cluster_name="new"}', value: 1}
          - {labels: '{alertname="CloudStackRolloutStopped",rollout="march"}', value: 1}
