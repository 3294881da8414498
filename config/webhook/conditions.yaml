# Most writes to these two kinds change only metadata that no rule looks at. Sparing the webhooks those saves a
# quarter of the manager's CPU time while a fleet is built.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: mutating-webhook-configuration
webhooks:
  - name: default.awscluster.infrastructure.cluster.x-k8s.io
    matchConditions:
      - name: matters
        expression: >-
          oldObject == null || object.?spec != oldObject.?spec || object.metadata.?annotations[?'drover.infrastructure.cluster.x-k8s.io/journal'].orValue('') == ''
          && oldObject.metadata.?annotations[?'drover.infrastructure.cluster.x-k8s.io/journal'].hasValue()
  - name: default.awsmachine.infrastructure.cluster.x-k8s.io
    matchConditions:
      - name: matters
        expression: >-
          oldObject == null || object.?spec != oldObject.?spec || object.metadata.?annotations[?'drover.infrastructure.cluster.x-k8s.io/journal'].orValue('') == ''
          && oldObject.metadata.?annotations[?'drover.infrastructure.cluster.x-k8s.io/journal'].hasValue()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validating-webhook-configuration
webhooks:
  - name: validation.awscluster.infrastructure.cluster.x-k8s.io
    matchConditions:
      - name: matters
        expression: >-
          oldObject == null || object.?spec != oldObject.?spec ||
          object.metadata.?annotations[?'cluster.x-k8s.io/managed-by'] != oldObject.metadata.?annotations[?'cluster.x-k8s.io/managed-by']
  - name: validation.awsmachine.infrastructure.cluster.x-k8s.io
    matchConditions:
      - name: matters
        expression: oldObject == null || object.?spec != oldObject.?spec
