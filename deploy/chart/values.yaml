image: skua:0.1.0
# A secret that holds SKUA_CLUSTER_SECRET, and whatever the catalogs name as ${ENV:NAME}.
secretName: skua
# For each catalog's name, the text of its properties file. Tables must be in a store that every node reaches.
catalogs:
  tpch: connector.name=tpch
# How long queries may go on when a pod is asked to stop.
drainSeconds: 300

coordinator:
  runTasks: false
  # Nobody signs in, so with this on, whoever reaches the service can run any SQL. Without it, use a port forward.
  allowRemoteClients: false
  # Names by which clients reach it, besides the service's own.
  allowedHosts: []
  # Skua takes its threads and memory from the limits.
  resources:
    limits: {cpu: 2, memory: 4Gi}

worker:
  replicas: 2
  resources:
    limits: {cpu: 4, memory: 16Gi}
