# A Deployment that can be drained without a gap, behind a load balancer.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      terminationGracePeriodSeconds: 4
      containers:
        - name: web
          image: example.com/shop:v1
          command: [sh, -c, 'hostname >/tmp/index.html && exec httpd -f -p 8080 -h /tmp']
          readinessProbe:
            httpGet: {port: 8080}
            periodSeconds: 1
          lifecycle:
            preStop:
              sleep: {seconds: 3}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shop
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: shop}
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  type: LoadBalancer
  selector: {app: shop}
  loadBalancerSourceRanges: [OFFICE/32]
  ports:
    - {port: 80, targetPort: 8080}
