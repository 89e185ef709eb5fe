# skillpin on Kubernetes, with a PostgreSQL and a Redis of your own. First:
#   kubectl create secret generic skillpin --from-env-file=FILE
# where FILE sets SKILLPIN_DATABASE_URL, SKILLPIN_REDIS_URL and SKILLPIN_SECRET_KEY.
# Name your image in kustomization.yaml, then: kubectl apply -k deploy/kubernetes
resources: [web.yaml, worker.yaml, scheduler.yaml]
images:
  - name: skillpin
    newName: registry.example.com/skillpin
    newTag: "0.2.0"
