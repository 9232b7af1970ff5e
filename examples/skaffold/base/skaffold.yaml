apiVersion: skaffold/v4beta11
kind: Config
manifests:
  rawYaml: [web/deployment.yaml]
