# An edit to the profile for each row of the table of settings. Those of versions[] go into every version.
allowedNamespaces: {allowedNamespaces: [team, other]}
credentials: {credentials: {namespace: "", name: source-keys}}
account: {account: other}
domain: {domain: ROOT/other}
project: {project: other}
podCIDR: {podCIDR: 172.16.0.0/16}
serviceCIDR: {serviceCIDR: 172.17.0.0/16}
externalCloudProvider: {externalCloudProvider: false}
withoutKubeProxy: {withoutKubeProxy: true}
versions[].template: {template: other}
versions[].format: {format: Ignition}
versions[].stage: {stage: Preview}
versions[].expires: {stage: Deprecated, expires: "2030-01-01"}
versions[].coreDNS: {coreDNS: v1.13.1}
sizes: {sizes: [{name: medium, rootDiskSizeInGB: 50}, {name: large, rootDiskSizeInGB: 50}]}
addOns:
  addOns:
    - {name: cni, manifest: "", configMapRef: {namespace: platform, name: source-map}}
    - {name: storage, secretName: source-own}
    - {name: logs, secretRef: {namespace: platform, name: source-secret}}
nodes.imageRepository: {nodes: {imageRepository: mirror.example.com/kubernetes}}
nodes.registryMirrors:
  nodes: {registryMirrors: [{registry: "*", url: "https://mirror.example.com", secretRef: {namespace: platform, name: source-mirror}}]}
nodes.proxy: {nodes: {proxy: {url: "http://proxy.example.com:3128", secretRef: {namespace: platform, name: source-proxy}}}}
nodes.trustedCAs: {nodes: {trustedCAs: CERTIFICATE}}
nodes.ntpServers: {nodes: {ntpServers: [time.example.com]}}
nodes.kubelet: {nodes: {kubelet: {maxPods: 50}}}
nodes.files: {nodes: {files: [{path: /etc/token, secretRef: {namespace: platform, name: source-file, key: token}}]}}
nodes.preKubeadmCommands: {nodes: {preKubeadmCommands: [echo before]}}
nodes.postKubeadmCommands: {nodes: {postKubeadmCommands: [echo after]}}
apiServer.oidc: {apiServer: {oidc: {issuerURL: "https://login.example.com", clientID: other}}}
apiServer.oidc.bindings: {apiServer: {oidc: {bindings: [{group: admins, clusterRole: cluster-admin}]}}}
apiServer.audit: {apiServer: {audit: {maxBackups: 2}}}
apiServer.encryptSecrets: {apiServer: {encryptSecrets: true}}
apiServer.certificateValidityDays: {apiServer: {certificateValidityDays: 180}}
apiServer.extraArgs: {apiServer: {extraArgs: {profiling: "false"}}}
virtualIP.kubeVIPImage: {virtualIP: {kubeVIPImage: "registry.example.com/kube-vip:v2"}}
virtualIP.cidrs: {virtualIP: {cidrs: [203.0.113.0/27]}}
zones: {zones: [{name: a}, {name: b}, {name: c, network: {name: shared-c}}]}
allowedCIDRs: {allowedCIDRs: {default: [198.51.100.0/24]}}
managementCIDRs: {managementCIDRs: [192.0.2.2/32]}
deletionProtection: {deletionProtection: false}
limits: {limits: {workers: 20, userDataBytes: 65536}}
