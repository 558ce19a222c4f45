# For the Prometheus Operator, with podmonitor.yaml. The thresholds are starting points.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: provider-cloudstack
  namespace: crossplane-system
spec:
  groups:
    - name: provider-cloudstack
      rules:
        - alert: CloudStackProviderDown
          expr: absent(leader_election_master_status{job="provider-cloudstack"} == 1)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica of provider-cloudstack holds the lease.
            description: Clusters keep running, but no machine is made, replaced or deleted. Check the provider's Pods.
        - alert: CloudStackClustersNotServed
          expr: max(cloudstack_cluster_api_serving) == 0
          for: 15m
          labels:
            severity: critical
          annotations:
            summary: The controllers for Cluster API have not started.
            description: The provider's log names the missing CRDs or role. Drop this rule if you use only managed resources.
        - alert: CloudStackUnreachable
          expr: |
            sum by (endpoint) (rate(cloudstack_api_calls_total{outcome=~"Unavailable|UntrustedCertificate"}[5m]))
              / sum by (endpoint) (rate(cloudstack_api_calls_total[5m])) > 0.5
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: Most calls to {{ $labels.endpoint }} get no usable answer.
            description: Check the management server, its certificate and the way to it.
        - alert: CloudStackRefusesKeys
          expr: |
            sum by (endpoint, outcome) (rate(cloudstack_api_calls_total{outcome=~"AuthenticationFailed|PermissionDenied"}[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Calls to {{ $labels.endpoint }} end in {{ $labels.outcome }}.
            description: Check the keys, the account's role and the clocks. The blocked resources show whose keys they are.
        - alert: CloudStackSlow
          expr: |
            histogram_quantile(0.95, sum by (endpoint, le) (rate(cloudstack_api_call_duration_seconds_bucket[10m]))) > 5
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: One call in twenty to {{ $labels.endpoint }} takes more than 5 seconds.
            description: Check the load on the management server and its database.
        - alert: CloudStackCallsHeldOff
          expr: sum by (endpoint, reason) (rate(cloudstack_api_calls_held_off_total[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The provider is holding back calls to {{ $labels.endpoint }} ({{ $labels.reason }}).
            description: The endpoint is down or at a rate limit, its own or the provider's.
        - alert: CloudStackJobsFailing
          expr: sum by (endpoint) (increase(cloudstack_jobs_total{result="Failed"}[30m])) > 5
          labels:
            severity: warning
          annotations:
            summary: Jobs keep failing on {{ $labels.endpoint }}.
            description: The events of the managed resources quote CloudStack's message.
        - alert: CloudStackResourcesBlocked
          expr: max by (kind, reason) (cloudstack_managed_resource_blocked) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} of kind {{ $labels.kind }} blocked by {{ $labels.reason }}."
            description: Find them with kubectl get cloudstack -A. Their Blocked condition has the cause.
        - alert: CloudStackDeletionOverdue
          expr: max(cloudstack_pending_deletion_oldest_seconds) > 3 * 86400
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: A network, VPC or security group has waited for its deletion for three days.
            description: CloudStack should have expunged its VMs by now. kubectl get pendingdeletions -o wide has the cause.
        - alert: CloudStackProviderErrors
          expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="provider-cloudstack"}[10m])) > 0.1
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The controller {{ $labels.controller }} keeps failing.
            description: Read the provider's log. Faults in CloudStack show as blocked resources instead.
    - name: provider-cloudstack-fleet
      rules:
        - alert: CloudStackClusterCertificatesExpiring
          expr: max by (cluster_namespace, cluster_name) (cloudstack_cluster_warning{reason="CertificatesExpiring"})
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The certificates of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} are not being renewed.
            description: The cluster sleeps, or its control plane cannot be replaced. Its claim says which.
        # This goes by the date alone, so it also fires if the function has stopped.
        - alert: CloudStackClusterCertificatesEnding
          expr: max by (cluster_namespace, cluster_name) (cloudstack_cluster_certificates_expiry_timestamp_seconds) - time() < 5 * 86400
          for: 15m
          labels:
            severity: critical
          annotations:
            summary: The certificates of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} end in less than five days, or have ended.
            description: Wake the cluster or mend its control plane now. After their end, they must be renewed by hand.
        - alert: CloudStackClusterVersionEnding
          expr: max by (cluster_namespace, cluster_name) (cloudstack_cluster_version_expiry_timestamp_seconds) - time() < 14 * 86400
          for: 1h
          labels:
            severity: warning
          annotations:
            summary: The version of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} expires in less than two weeks, or has expired.
            description: Have its team upgrade, or bring a patch with a rollout.
        - alert: CloudStackClusterDegraded
          expr: max by (cluster_namespace, cluster_name) (cloudstack_cluster_phase{phase="Degraded"})
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Cluster {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has a fault.
            description: The message of its claim has the cause.
        - alert: CloudStackClusterStuck
          expr: max by (cluster_namespace, cluster_name) (cloudstack_cluster_phase{phase=~"Provisioning|Updating|Deleting"})
          for: 3h
          labels:
            severity: warning
          annotations:
            summary: Cluster {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has been changing for three hours.
            description: The message of its claim says what it waits for.
        - alert: CloudStackRolloutStopped
          expr: max by (rollout) (cloudstack_rollout_phase{phase="Stopped"})
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: Rollout {{ $labels.rollout }} has stopped.
            description: Its message names the cluster and the cause. It goes on once that is mended.
