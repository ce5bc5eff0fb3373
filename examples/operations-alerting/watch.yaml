apiVersion: ops.example.com/v1alpha1
kind: WatchOperation
metadata:
  name: alert-on-failure
spec:
  watch:
    apiVersion: v1
    kind: Pod
    matchLabels:
      example.com/alert: 'true'
    # A pod that fails enters this selection, which is an Added event. Its other changes run nothing.
    fieldSelector: status.phase=Failed
    events: [Added]
  concurrencyPolicy: Forbid
  operationTemplate:
    spec:
      pipeline:
        - step: describe
          functionRef:
            name: function-describe-failure
        - step: notify
          functionRef:
            name: function-notify
