# A profile for production. docs/production.md explains the settings. Beside the credentials that profile.yaml
# describes, it needs the CNI and two Secrets:
#
#   kubectl -n crossplane-system create configmap cni --from-file=cni.yaml
#   kubectl -n crossplane-system create secret generic registry-login --from-literal=username=... --from-literal=password=...
#   kubectl -n crossplane-system create secret generic log-shipper --from-file=token
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: CloudProfile
metadata:
  name: production
spec:
  allowedNamespaces: ["*"]
  credentials: {namespace: crossplane-system, name: cloudstack-credentials}
  zones:
    - name: zone1
  managementCIDRs: [127.0.0.1/32]
  allowedCIDRs:
    default: [198.51.100.0/24]
    within: [198.51.100.0/24, 203.0.113.0/24]
  deletionProtection: true
  limits: {minControlPlaneReplicas: 3, controlPlaneReplicas: 5, workers: 100, pools: 8, loadBalancers: 5}
  sizes:
    - name: medium
    - name: large
      dataDisk: {offering: disk-custom, sizeInGB: 100, mountPath: /var/lib/containerd}
  versions:
    - {version: v1.33.5, template: kube}
    - {version: v1.34.3, template: kube}
  addOns:
    - name: cni
      configMapRef: {namespace: crossplane-system, name: cni}

  apiServer:
    oidc:
      issuerURL: https://login.example.com
      clientID: kubernetes
      usernameClaim: email
      scopes: [email, groups]
      bindings:
        - {group: platform, clusterRole: cluster-admin}
        - {group: "${{ cluster.namespace }}", clusterRole: edit}
    audit: {maxSizeInMB: 100, maxBackups: 20, maxAgeInDays: 90}
    encryptSecrets: true
    extraArgs:
      profiling: "false"

  nodes:
    imageRepository: mirror.example.com/kubernetes
    registryMirrors:
      - registry: "*"
        url: https://mirror.example.com
        secretRef: {namespace: crossplane-system, name: registry-login}
    proxy:
      url: http://proxy.example.com:3128
      noProxy: [.example.com]
    ntpServers: [time.example.com]
    kubelet:
      systemReserved: {cpu: 100m, memory: 256Mi}
      kubeReserved: {cpu: 100m, memory: 512Mi}
      containerLogMaxSize: 50Mi
      seccompDefault: true
    files:
      - path: /etc/sysctl.d/90-inotify.conf
        content: |
          fs.inotify.max_user_instances = 8192
      - path: /etc/log-shipper/token
        secretRef: {namespace: crossplane-system, name: log-shipper, key: token}
    preKubeadmCommands:
      - sysctl --load /etc/sysctl.d/90-inotify.conf
