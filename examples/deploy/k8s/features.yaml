# These come before their CRD and their namespace, which are in setup.yaml. deploy finds the order.
apiVersion: deploy.example.com/v1
kind: Feature
metadata:
  name: search
  namespace: deploy-example
spec:
  enabled: true
---
apiVersion: deploy.example.com/v1
kind: Feature
metadata:
  name: reviews
  namespace: deploy-example
spec:
  enabled: false
