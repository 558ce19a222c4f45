# The cluster autoscaler for the claim "demo". It runs in the management cluster, in the claim's namespace.
# docs/production.md says how to fill in AUTOSCALER_IMAGE and apply it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: demo-autoscaler
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: demo-autoscaler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "provider-cloudstack:autoscaler"}
subjects:
  - {kind: ServiceAccount, name: demo-autoscaler}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: demo-autoscaler
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: cluster-autoscaler, app.kubernetes.io/instance: demo}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cluster-autoscaler, app.kubernetes.io/instance: demo}
    spec:
      serviceAccountName: demo-autoscaler
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: autoscaler
          image: AUTOSCALER_IMAGE
          command: [/cluster-autoscaler]
          args:
            - --cloud-provider=clusterapi
            # It sees Pods and Nodes through the kubeconfig, and scales pools through its ServiceAccount.
            - --kubeconfig=/workload/value
            - --clusterapi-cloud-config-authoritative
            - --node-group-auto-discovery=clusterapi:namespace=$(NAMESPACE),clusterName=demo
          env:
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          resources:
            requests: {cpu: 50m, memory: 200Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: workload, mountPath: /workload, readOnly: true}
      volumes:
        - name: workload
          secret: {secretName: demo-kubeconfig}
