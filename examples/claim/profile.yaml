# What a platform team offers. The sandbox applies this profile with deletionProtection: false, and a Secret for it:
#
#   kubectl -n crossplane-system create secret generic cloudstack-credentials \
#     --from-literal=api-url=... --from-literal=api-key=... --from-literal=secret-key=...
#   kubectl -n crossplane-system annotate secret cloudstack-credentials \
#     'cloudstack.crossplane.io/allowed-namespaces=*'
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: CloudProfile
metadata:
  name: default
spec:
  allowedNamespaces: ["*"]
  credentials:
    namespace: crossplane-system
    name: cloudstack-credentials
  # With no network named, each cluster gets an isolated one of its own.
  zones:
    - name: zone1
  managementCIDRs: [127.0.0.1/32]
  sizes:
    - name: small
    - name: medium
    - name: large
      rootDiskSizeInGB: 40
  # The simulator's one template serves any version. A real one holds exactly one.
  versions:
    - {version: v1.32.9, template: kube}
    - {version: v1.33.5, template: kube}
    - {version: v1.34.3, template: kube}
  limits:
    controlPlaneReplicas: 5
    workers: 100
    pools: 8
  addOns:
    # Flannel, over VXLAN. The nodes' image must have the standard CNI plugins, as image-builder's do.
    - name: cni
      manifest: |
        apiVersion: v1
        kind: ServiceAccount
        metadata: {namespace: kube-system, name: flannel}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata: {name: flannel}
        rules:
          - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
          - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata: {name: flannel}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flannel}
        subjects:
          - {kind: ServiceAccount, namespace: kube-system, name: flannel}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata: {namespace: kube-system, name: cni-config}
        data:
          network.json: |
            {"Network": "${{ cluster.podCIDR }}", "Backend": {"Type": "vxlan"}}
          # Once Flannel has routed this node's /24, the bridge plugin is told to fill it.
          configure.sh: |
            until [ -s /run/flannel/subnet.env ]; do sleep 1; done
            . /run/flannel/subnet.env
            cat >/etc/cni/net.d/flannel.new <<EOF
            {"cniVersion": "1.0.0", "name": "flannel", "plugins": [
              {"type": "bridge", "bridge": "cni0", "mtu": $FLANNEL_MTU, "isDefaultGateway": true, "hairpinMode": true,
               "ipam": {"type": "host-local", "subnet": "${FLANNEL_SUBNET%.*}.0/24"}},
              {"type": "portmap", "capabilities": {"portMappings": true}}]}
            EOF
            mv /etc/cni/net.d/flannel.new /etc/cni/net.d/10-flannel.conflist
        ---
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {namespace: kube-system, name: flannel}
        spec:
          selector:
            matchLabels: {app.kubernetes.io/name: flannel}
          template:
            metadata:
              labels: {app.kubernetes.io/name: flannel}
            spec:
              serviceAccountName: flannel
              priorityClassName: system-node-critical
              hostNetwork: true
              tolerations:
                - operator: Exists
              containers:
                - name: flannel
                  image: ghcr.io/flannel-io/flannel:v0.28.11
                  command:
                    - sh
                    - -c
                    - sh /config/configure.sh & exec /opt/bin/flanneld --kube-subnet-mgr --ip-masq --net-config-path=/config/network.json
                  env:
                    - name: NODE_NAME
                      valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
                  readinessProbe:
                    exec: {command: [test, -s, /run/flannel/subnet.env]}
                  resources:
                    requests: {cpu: 50m, memory: 64Mi}
                  securityContext:
                    capabilities: {add: [NET_ADMIN, NET_RAW]}
                  volumeMounts:
                    - {name: config, mountPath: /config}
                    - {name: cni, mountPath: /etc/cni/net.d}
                    - {name: xtables, mountPath: /run/xtables.lock}
              volumes:
                - {name: config, configMap: {name: cni-config}}
                - {name: cni, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}
                - {name: xtables, hostPath: {path: /run/xtables.lock, type: FileOrCreate}}
