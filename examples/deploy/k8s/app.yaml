apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: deploy-example
spec:
  replicas: 2
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: nginx:1.27
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: deploy-example
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: busybox:1.37
          command: [echo, migrated]
