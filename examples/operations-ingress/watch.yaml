apiVersion: ops.example.com/v1alpha1
kind: WatchOperation
metadata:
  name: check-ingress
spec:
  watch:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    matchLabels:
      example.com/check: 'true'
    events: [Added, Modified]
    onlyGenerationChanges: true
  operationTemplate:
    spec:
      pipeline:
        - step: check-backends
          functionRef:
            name: function-ingress-backends
