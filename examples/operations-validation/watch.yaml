apiVersion: ops.example.com/v1alpha1
kind: WatchOperation
metadata:
  name: validate-config
spec:
  watch:
    apiVersion: v1
    kind: ConfigMap
    matchLabels:
      example.com/validate: 'true'
    events: [Added, Modified]
  operationTemplate:
    spec:
      # An invalid configuration stays invalid, however often it is looked at.
      retryLimit: 1
      pipeline:
        - step: validate
          functionRef:
            name: function-config-validator
          input:
            apiVersion: example.com/v1
            kind: Rules
            requiredKeys: [database_url, log_level]
