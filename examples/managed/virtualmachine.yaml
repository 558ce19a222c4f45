# A VM with a data disk, which is destroyed with it.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: VirtualMachine
metadata:
  name: web-1
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    zone:
      name: zone1
    offering:
      name: medium
    template:
      name: kube
    networks:
      - networkRef:
          name: web
    affinityGroupRefs:
      - name: web
    dataDisk:
      offering:
        name: disk-custom
      sizeGiB: 20
    sshKeyPair: ops
    userData:
      hostname: web-1
      secretRef:
        name: web-user-data
        key: value
---
apiVersion: v1
kind: Secret
metadata:
  name: web-user-data
stringData:
  value: |
    #cloud-config
    hostname: "{{ ds.meta_data.hostname }}"
