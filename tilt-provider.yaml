# For Cluster API's Tiltfile: add this checkout to provider_repos, and aws to enable_providers.
name: aws
config:
  image: localhost/drover
  label: Drover
  version: v0.1.99
  manager_name: capa-controller-manager
  go_main: .
  live_reload_deps: [main.go, flags.go, go.mod, go.sum, api, controllers, exp, pkg]
