# For TestEveryOptionalField: the least that makes a cluster, and a value for every optional field. CERTIFICATE is filled in.
least:
  claim:
    profile: fields
    version: v1.33.5
    controlPlane: {size: medium}
    workers:
      - {name: spare, size: medium, replicas: 1}
  profile:
    allowedNamespaces: ["*"]
    credentials: {namespace: platform, name: keys}
    managementCIDRs: [192.0.2.1/32]
    zones:
      - name: zone1
    sizes:
      - name: medium
    versions:
      - {version: v1.33.5, template: kube}

all:
  claim:
    controlPlane: {replicas: 5, antiAffinity: Strict}
    workers:
      - name: fixed
        size: medium
        replicas: 2
        labels: {example.com/team: shop}
        taints:
          - {key: example.com/team, value: shop, effect: NoSchedule}
        zones: [zone1]
        antiAffinity: Strict
        rollout: {maxSurge: 2, maxUnavailable: 1, drainTimeoutSeconds: 600}
      - {name: scaled, size: medium, autoscaling: {min: 1, max: 3}}
    api: {allowedCIDRs: [198.51.100.0/24], virtualIP: 203.0.113.5}
    ssh:
      authorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKK]
      allowedCIDRs: [198.51.100.7/32]
    loadBalancers: false
    volumes: Delete
    clusterLabels: {environment: production}
    topologyLabels: false
    revision: "2"
    deletionProtection: false
    maintenance:
      window: {schedule: 0 2 * * SAT, duration: 2h, timeZone: Europe/Berlin}
      followPatches: true
      postponeUntil: "2027-04-01"
    hibernated: true
    hibernationSchedule: {sleep: 0 20 * * *, wake: 0 6 * * *, timeZone: Europe/Berlin}

  profile:
    allowedNamespaces: ["*", other]
    credentials: {namespace: platform}
    account: teams
    domain: ROOT/teams
    project: teams
    zones:
      - name: zone1
        zone: Zone One
        network: {name: tier, offering: tiers, vpc: {id: 0b6f3c1e-5d0a-4c57-9a53-1f1f6d2c7e10, name: vpc, cidr: 10.10.0.0/16, offering: vpcs}}
    virtualIP: {cidrs: [203.0.113.0/28], kubeVIPImage: "registry.example.com/kube-vip:v1"}
    managementCIDRs: [192.0.2.2/32]
    allowedCIDRs: {default: [198.51.100.0/25], within: [198.51.100.0/24]}
    podCIDR: 172.16.0.0/16
    serviceCIDR: 172.17.0.0/16
    externalCloudProvider: true
    withoutKubeProxy: true
    apiServer:
      oidc:
        issuerURL: https://login.example.com
        clientID: kubernetes
        ca: CERTIFICATE
        usernameClaim: email
        groupsClaim: teams
        scopes: [email]
        bindings:
          - {group: admins, clusterRole: cluster-admin}
      audit:
        policy: "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: Metadata}]}"
        maxSizeInMB: 10
        maxBackups: 2
        maxAgeInDays: 7
      encryptSecrets: true
      certificateValidityDays: 90
      extraArgs: {profiling: false}
    nodes:
      imageRepository: mirror.example.com/kubernetes
      registryMirrors:
        - {registry: "*", url: "https://mirror.example.com", ca: CERTIFICATE, secretRef: {namespace: platform, name: login}}
      proxy: {url: "http://proxy.example.com:3128", noProxy: [.example.com], secretRef: {namespace: platform, name: login}}
      trustedCAs: CERTIFICATE
      ntpServers: [time.example.com]
      kubelet:
        maxPods: 50
        podPidsLimit: 1000
        systemReserved: {cpu: 1}
        kubeReserved: {memory: 512Mi}
        evictionHard: {memory.available: 5%}
        imageGCHighThresholdPercent: 90
        imageGCLowThresholdPercent: 70
        serializeImagePulls: false
        containerLogMaxSize: 50Mi
        containerLogMaxFiles: 3
        shutdownGracePeriod: 60s
        seccompDefault: true
        serverTLSBootstrap: true
        featureGates: {GracefulNodeShutdown: true}
      files:
        - {path: /etc/inline, content: text, permissions: "0400", only: Workers}
        - {path: /etc/token, secretRef: {namespace: platform, name: shipper, key: token}}
      preKubeadmCommands: [echo before]
      postKubeadmCommands: [echo after]
    sizes:
      - name: medium
        offering: Custom
        rootDiskSizeInGB: 40
        details: {memory: "8192"}
        dataDisk: {offering: custom, sizeInGB: 10, mountPath: /var/lib/containerd, device: /dev/sdb, filesystem: xfs}
        networks: [storage]
    versions:
      - {version: v1.33.5, template: kube, format: Ignition, coreDNS: v1.12.1, stage: Preview}
      - {version: v1.32.9, template: kube, stage: Deprecated, expires: "2028-01-01"}
    addOns:
      - {name: inline, manifest: "{apiVersion: v1, kind: Namespace, metadata: {name: cni}}"}
      - {name: own, secretName: storage}
      - {name: map, configMapRef: {namespace: platform, name: cni, key: cni.yaml}}
      - {name: secret, secretRef: {namespace: platform, name: cni, key: cni.yaml}}
    deletionProtection: false
    limits:
      controlPlaneReplicas: 5
      minControlPlaneReplicas: 3
      workers: 10
      pools: 3
      loadBalancers: 2
      loadBalancerPorts: 2
      userDataBytes: 65536
