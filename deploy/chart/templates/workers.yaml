apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-worker
spec:
  replicas: {{ .Values.worker.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ .Release.Name }}
      app.kubernetes.io/component: worker
  template:
    {{- $args := list "worker" "--coordinator" (printf "http://%s:8080" .Release.Name) "--flight-port" "8081" }}
    {{- include "skua.pod" (dict "root" . "role" "worker" "args" $args) | nindent 4 }}
