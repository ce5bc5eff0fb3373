apiVersion: ops.example.com/v1alpha1
kind: WatchOperation
metadata:
  name: back-up-before-deletion
spec:
  watch:
    apiVersion: v1
    kind: ConfigMap
    matchLabels:
      example.com/back-up: 'true'
    events: [Deleted]
  holdDeletion: true
  operationTemplate:
    spec:
      pipeline:
        - step: back-up
          functionRef:
            name: function-backup
