# Merge this into Argo CD's own argocd-cm, by hand or as a Kustomize patch:
#
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file argocd-cm.yaml
#
# It leaves resource.exclusions alone. Setting that key would replace Argo CD's own list, and there
# is nothing to add: this provider has no ProviderConfigUsage, nor any other usage kind.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  # Crossplane copies a claim's metadata to its composite. A copied label would get the composite
  # pruned; a copied annotation names the claim, so Argo CD knows it for a copy.
  application.resourceTrackingMethod: annotation

  # Controllers fill these in where Git has them empty. Applications that hold such manifests also
  # need the sync option RespectIgnoreDifferences=true. The endpoint is ignored whole: that option
  # applies the live one, whose emptied shell would then differ from a manifest that has none.
  resource.customizations.ignoreDifferences.infrastructure.cluster.x-k8s.io_CloudStackCluster: |
    jsonPointers:
      - /spec/controlPlaneEndpoint
  resource.customizations.ignoreDifferences.infrastructure.cluster.x-k8s.io_CloudStackMachine: |
    jsonPointers:
      - /spec/providerID
      - /spec/instanceID

  # Cluster API does not store the apiVersion of a v1beta1 reference, and reads it back as the
  # newest. It also fills in a selector that is null, as in CAPC's templates.
  resource.customizations.ignoreDifferences.cluster.x-k8s.io_Cluster: |
    jsonPointers:
      - /spec/controlPlaneEndpoint
      - /spec/controlPlaneRef/apiVersion
      - /spec/infrastructureRef/apiVersion
  resource.customizations.ignoreDifferences.cluster.x-k8s.io_MachineDeployment: |
    jsonPointers:
      - /spec/selector/matchLabels
      - /spec/template/spec/bootstrap/configRef/apiVersion
      - /spec/template/spec/infrastructureRef/apiVersion
  resource.customizations.ignoreDifferences.controlplane.cluster.x-k8s.io_KubeadmControlPlane: |
    jsonPointers:
      - /spec/machineTemplate/infrastructureRef/apiVersion

  # Argo CD itself reports an object that is being deleted as Progressing, and runs no script for it.

  resource.customizations.health.platform.cloudstack.crossplane.io_KubernetesClusterClaim: &claim |
    local status = obj.status or {}
    for _, c in ipairs(status.conditions or {}) do
      if c.type == "Synced" and c.reason == "ReconcilePaused" then
        return {status = "Suspended", message = c.message}
      elseif c.type == "Synced" and c.reason == "ReconcileError" then
        return {status = "Degraded", message = c.message}
      end
    end

    -- An empty value equals an absent one, except that a label may be empty.
    local function same(a, b, exact)
      if type(a) ~= "table" and type(b) ~= "table" then
        return a == b or (not exact and (a or "") == (b or ""))
      end
      a, b = a or {}, b or {}
      for _, side in ipairs({a, b}) do
        for key in pairs(side) do
          if not same(a[key], b[key], exact or key == "labels") then
            return false
          end
        end
      end
      return true
    end

    -- The other fields of the spec are Crossplane's.
    local fields = {
      "profile", "version", "controlPlane", "workers", "api", "ssh", "loadBalancers", "volumes", "clusterLabels", "topologyLabels",
      "revision", "deletionProtection", "maintenance", "hibernated", "hibernationSchedule",
    }
    for _, field in ipairs(fields) do
      if not same(obj.spec[field], (status.observedSpec or {})[field], field == "clusterLabels") then
        return {status = "Progressing", message = "waiting for the spec to be taken up"}
      end
    end

    local health = {Ready = "Healthy", Hibernated = "Healthy", Refused = "Degraded", Degraded = "Degraded", Paused = "Suspended"}
    return {status = health[status.phase or ""] or "Progressing", message = status.message}
  resource.customizations.health.platform.cloudstack.crossplane.io_KubernetesCluster: *claim
  resource.customizations.health.platform.cloudstack.crossplane.io_XKubernetesCluster: *claim

  resource.customizations.health.platform.cloudstack.crossplane.io_CloudProfile: |
    for _, c in ipairs((obj.status or {}).conditions or {}) do
      if c.type == "Ready" and c.observedGeneration == obj.metadata.generation then
        return {status = c.status == "True" and "Healthy" or "Degraded", message = c.message}
      end
    end
    return {status = "Progressing", message = "waiting for the check against CloudStack"}

  # A rollout can take weeks, and must not hold up a sync meanwhile.
  resource.customizations.health.platform.cloudstack.crossplane.io_FleetRollout: |
    local status = obj.status or {}
    if status.phase ~= "Complete" and status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for the provider"}
    end
    return {status = status.phase == "Stopped" and "Degraded" or "Healthy", message = status.message}

  resource.customizations.health.infrastructure.cluster.x-k8s.io_CloudStackCluster: &infrastructure |
    -- These need only time. Every other reason is a fault.
    local waits = {
      Ready = true, WaitingForOwner = true, WaitingForCluster = true, WaitingForBootstrapData = true,
      Provisioning = true, Deleting = true, Paused = true, NotPaused = true, ConfigDrive = true, TurnedOff = true, Stopped = true,
    }
    local is = {Synced = {}, Ready = {}, Paused = {}, ResourcesReady = {}, MachinesHealthy = {}, RulesAsAsked = {}}
    for _, c in ipairs((obj.status or {}).conditions or {}) do
      is[c.type] = c
    end

    for _, c in ipairs({is.ResourcesReady, is.MachinesHealthy, is.RulesAsAsked}) do
      if c.status == "False" and (c.reason or "") ~= "" and not waits[c.reason] then
        return {status = "Degraded", message = c.reason .. ": " .. (c.message or "")}
      end
    end
    -- A new machine is paused for Crossplane, and has its finalizer only after that.
    local starting = obj.kind == "CloudStackMachine" and is.Synced.reason == "ReconcilePaused"
    for _, finalizer in ipairs(obj.metadata.finalizers or {}) do
      starting = starting and finalizer ~= "composite.apiextensions.crossplane.io"
    end
    if is.Paused.status == "True" or (is.Synced.reason == "ReconcilePaused" and not starting) then
      return {status = "Suspended", message = "paused"}
    end
    if is.Synced.reason == "ReconcileError" then
      return {status = "Degraded", message = is.Synced.message}
    end
    if is.Synced.observedGeneration == obj.metadata.generation
      and is.Ready.status == "True" and is.ResourcesReady.status == "True" then
      return {status = "Healthy"}
    end
    return {status = "Progressing", message = is.ResourcesReady.message}
  resource.customizations.health.infrastructure.cluster.x-k8s.io_CloudStackMachine: *infrastructure

  # The built-in check for *.crossplane.io calls an object without a status Healthy, and knows
  # nothing of Blocked. A wildcard would need the key resource.customizations, which may be yours.
  resource.customizations.health.cloudstack.m.crossplane.io_AffinityGroup: &managed |
    local is = {Synced = {}, Ready = {}, Blocked = {}}
    for _, c in ipairs((obj.status or {}).conditions or {}) do
      is[c.type] = c
    end

    if is.Synced.reason == "ReconcilePaused" then
      return {status = "Suspended", message = is.Synced.message}
    end
    if is.Blocked.status == "True" then
      return {status = "Degraded", message = is.Blocked.reason .. ": " .. (is.Blocked.message or "")}
    end
    if is.Synced.observedGeneration == obj.metadata.generation
      and is.Synced.status == "True" and is.Ready.status == "True" then
      return {status = "Healthy"}
    end
    return {status = "Progressing", message = is.Synced.message or is.Ready.message}
  resource.customizations.health.cloudstack.m.crossplane.io_CKSCluster: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_CKSMember: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_EgressRule: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_FirewallRule: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_LoadBalancerMember: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_LoadBalancerRule: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_NetworkACLRule: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_NetworkACL: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_Network: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_NodeSecurityGroup: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_PortForwardRule: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_PublicIP: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_RoutingFirewallRule: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_VirtualMachine: *managed
  resource.customizations.health.cloudstack.m.crossplane.io_VPC: *managed

  # The built-in checks for Cluster API go by phase: Healthy before a control plane exists or in the
  # middle of a rollout, and Degraded during normal provisioning. Argo CD reads an object in the
  # version that Git has, and v1beta1 keeps today's status under status.v1beta2. That version is
  # deprecated. The checks read no deprecated field, and work unchanged once Git has v1beta2.
  resource.customizations.health.cluster.x-k8s.io_Cluster: |
    local status = obj.status or {}
    local is = {Available = {}, Paused = {}, TopologyReconciled = {}, RollingOut = {}, ScalingUp = {}, ScalingDown = {}}
    for _, c in ipairs((status.v1beta2 or status).conditions or {}) do
      is[c.type] = c
    end

    if (obj.spec or {}).paused or is.Paused.status == "True" then
      return {status = "Suspended", message = "paused"}
    end
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for the spec to be taken up"}
    end
    if is.TopologyReconciled.status == "False" then
      local failed = is.TopologyReconciled.reason == "ReconcileFailed"
      return {status = failed and "Degraded" or "Progressing", message = is.TopologyReconciled.message}
    end
    if is.Available.status ~= "True" then
      return {status = "Progressing", message = is.Available.message}
    end
    for _, c in ipairs({is.RollingOut, is.ScalingUp, is.ScalingDown}) do
      if c.status == "True" then
        return {status = "Progressing", message = c.message}
      end
    end
    return {status = "Healthy"}

  resource.customizations.health.controlplane.cluster.x-k8s.io_KubeadmControlPlane: &machines |
    local status = obj.status or {}
    local current = status.v1beta2 or status
    local is = {Available = {}, Paused = {}}
    for _, c in ipairs(current.conditions or {}) do
      is[c.type] = c
    end

    if obj.spec.paused or is.Paused.status == "True" then
      return {status = "Suspended", message = "paused"}
    end
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for the spec to be taken up"}
    end
    local wanted = obj.spec.replicas or 1
    local total, ready, upToDate = status.replicas or 0, current.readyReplicas or 0, current.upToDateReplicas or 0
    -- A control plane's count of up-to-date machines lags behind a new version.
    local atVersion = obj.spec.version == nil
    for _, v in ipairs(status.versions or {}) do
      atVersion = atVersion or (v.version == obj.spec.version and v.replicas == total)
    end
    if total ~= wanted or ready ~= wanted or upToDate ~= wanted or not atVersion then
      return {
        status = "Progressing",
        message = "of " .. total .. " machines, " .. ready .. " are ready and " .. upToDate .. " up to date; want " .. wanted,
      }
    end
    if is.Available.status ~= "True" then
      return {status = "Progressing", message = is.Available.message}
    end
    return {status = "Healthy"}
  resource.customizations.health.cluster.x-k8s.io_MachineDeployment: *machines

  # A machine that is still booting does not count as healthy, which is no fault.
  resource.customizations.health.cluster.x-k8s.io_MachineHealthCheck: |
    local status = obj.status or {}
    for _, c in ipairs((status.v1beta2 or status).conditions or {}) do
      if c.type == "RemediationAllowed" and c.status == "False" then
        return {status = "Degraded", message = c.message}
      end
    end
    local healthy, expected = status.currentHealthy or 0, status.expectedMachines or 0
    local settled = status.observedGeneration == obj.metadata.generation and healthy == expected
    return {status = settled and "Healthy" or "Progressing", message = healthy .. " of " .. expected .. " machines are healthy"}

  # A package is unhealthy for a while in every installation and upgrade, and Degraded would fail
  # the sync. So a package that is stuck stays Progressing, with Crossplane's message.
  resource.customizations.health.pkg.crossplane.io_Configuration: &package |
    local status = obj.status or {}
    local is = {Installed = {}, Healthy = {}}
    for _, c in ipairs(status.conditions or {}) do
      is[c.type] = c
    end

    for _, c in ipairs({is.Installed, is.Healthy}) do
      if c.status ~= "True" then
        return {status = "Progressing", message = c.message or c.reason}
      end
    end
    if status.currentIdentifier ~= obj.spec.package then
      return {status = "Progressing", message = "waiting for " .. obj.spec.package}
    end
    return {status = "Healthy"}
  resource.customizations.health.pkg.crossplane.io_Provider: *package
  resource.customizations.health.pkg.crossplane.io_Function: *package
