# A cluster on an isolated network, behind CloudStack's load balancer. Render it with
#   clusterctl generate cluster NAME --from cluster-template.yaml
# The network is created if it is missing. With no CLUSTER_ENDPOINT_IP, a free public
# address is acquired.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=192.168.0.0/16}"]
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: CloudStackCluster
    name: ${CLUSTER_NAME}
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneEndpoint:
    host: ${CLUSTER_ENDPOINT_IP:=null}
    port: ${CLUSTER_ENDPOINT_PORT:=6443}
  ssh:
    enabled: ${CLOUDSTACK_SSH_FORWARDING:=false}
  failureDomains:
    - name: primary
      acsEndpoint:
        name: ${CLOUDSTACK_SECRET_NAME:=cloudstack-credentials}
      zone:
        name: "${CLOUDSTACK_ZONE_NAME}"
        network:
          name: "${CLOUDSTACK_NETWORK_NAME}"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-cp
spec:
  template:
    spec:
      offering:
        name: "${CLOUDSTACK_CONTROL_PLANE_MACHINE_OFFERING}"
      template:
        name: "${CLOUDSTACK_TEMPLATE_NAME}"
      sshKey: ${CLOUDSTACK_SSH_KEY_NAME:=null}
      affinity: soft-anti
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: CloudStackMachineTemplate
        name: ${CLUSTER_NAME}-cp
  kubeadmConfigSpec:
    initConfiguration:
      nodeRegistration: &node
        name: "{{ local_hostname }}"
        kubeletExtraArgs:
          - name: provider-id
            value: "cloudstack:///{{ ds.meta_data.instance_id }}"
    joinConfiguration:
      nodeRegistration: *node
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      offering:
        name: "${CLOUDSTACK_WORKER_MACHINE_OFFERING}"
      template:
        name: "${CLOUDSTACK_TEMPLATE_NAME}"
      sshKey: ${CLOUDSTACK_SSH_KEY_NAME:=null}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ local_hostname }}"
          kubeletExtraArgs:
            - name: provider-id
              value: "cloudstack:///{{ ds.meta_data.instance_id }}"
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  selector: {}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: ${CLUSTER_NAME}-workers
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: CloudStackMachineTemplate
        name: ${CLUSTER_NAME}-workers
