# Gives this namespace the keys in one of its own Secrets:
#   kubectl create secret generic cloudstack --from-literal api-url="$CLOUDSTACK_ENDPOINT" \
#     --from-literal api-key="$CLOUDSTACK_KEY" --from-literal secret-key="$CLOUDSTACK_SECRET"
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: ProviderConfig
metadata:
  name: default
spec:
  secretRef:
    name: cloudstack
