# A cluster of the class in clusterclass-cloudstack.yaml, which must be applied first.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks:
        - ${POD_CIDR:=192.168.0.0/16}
  topology:
    classRef:
      name: cloudstack
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - class: worker
          name: workers
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - {name: zone, value: "${CLOUDSTACK_ZONE_NAME}"}
      - {name: network, value: "${CLOUDSTACK_NETWORK_NAME}"}
      - {name: template, value: "${CLOUDSTACK_TEMPLATE_NAME}"}
      - {name: controlPlaneOffering, value: "${CLOUDSTACK_CONTROL_PLANE_MACHINE_OFFERING}"}
      - {name: workerOffering, value: "${CLOUDSTACK_WORKER_MACHINE_OFFERING}"}
