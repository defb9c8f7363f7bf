apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: crosstalk
resources: [deployment.yaml, service.yaml, disruption-budget.yaml]
images:
  - {name: crosstalk, newName: registry.example.com/crosstalk, newTag: devel}
configMapGenerator:
  - name: crosstalk
    files: [crosstalk.yaml]
    # Crosstalk reloads a changed file, so a new config needs no new pods.
    options: {disableNameSuffixHash: true}
