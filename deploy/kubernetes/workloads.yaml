# What Dagster's chart does not start: the Celery workers, and `lineage serve`. Change the image in both.

apiVersion: apps/v1
kind: Deployment
metadata:
  name: lineage-workers
spec:
  replicas: 4
  selector:
    matchLabels: {app: lineage-workers}
  template:
    metadata:
      labels: {app: lineage-workers}
    spec:
      # A worker that is told to stop ends its step first.
      terminationGracePeriodSeconds: 3600
      containers:
        - name: worker
          image: lineage-assets:0.1.0
          envFrom:
            - secretRef: {name: lineage}
          env:
            - name: DAGSTER_PG_PASSWORD
              valueFrom:
                secretKeyRef: {name: dagster-postgresql-secret, key: postgresql-password}
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lineage-server
spec:
  replicas: 1
  selector:
    matchLabels: {app: lineage-server}
  template:
    metadata:
      labels: {app: lineage-server}
    spec:
      containers:
        - name: server
          image: lineage-assets:0.1.0
          command: [lineage, serve, --host, 0.0.0.0, --allow-host, lineage-server]
          envFrom:
            - secretRef: {name: lineage}
          ports:
            - containerPort: 3100
          readinessProbe:
            httpGet:
              path: /api/v1/health
              port: 3100
          resources:
            requests: {cpu: 500m, memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: lineage-server
spec:
  selector: {app: lineage-server}
  ports:
    - port: 3100
