# The service, on Kubernetes. docs/deployment.md says how to give it its image and its secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lookalike
spec:
  selector:
    matchLabels: {app: lookalike}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: lookalike}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: service
          image: lookalike-serving
          args: [--cores, "2"] # A container sees all of its machine's, whatever its limit.
          envFrom:
            - secretRef: {name: lookalike}
          ports:
            - {name: http, containerPort: 8000}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 3Gi}
          # It answers only once its release is downloaded and warm.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 180
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"] # Until no more requests are sent its way.
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /app}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: lookalike
spec:
  selector: {app: lookalike}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: lookalike
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: lookalike}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lookalike
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: lookalike}
