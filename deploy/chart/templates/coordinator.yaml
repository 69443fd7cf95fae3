apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-coordinator
spec:
  # The service must lead to one coordinator at a time.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ .Release.Name }}
      app.kubernetes.io/component: coordinator
  template:
    {{- $args := list "serve" "--listen" "0.0.0.0" "--catalog-dir" "/etc/skua" }}
    {{- include "skua.pod" (dict "root" . "role" "coordinator" "args" $args) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  # Without an address of its own, it lets the coordinator see each worker's. Workers must reach one that drains, too.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: coordinator
  ports:
    - {name: http, port: 8080}
    - {name: exchange, port: 8081}
