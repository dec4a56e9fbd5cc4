# The webhooks and policies match only a group that does not exist, so that they leave the other trials alone.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: defaults}
webhooks:
  - name: defaults.example.com
    admissionReviewVersions: [v1, v1beta1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    matchPolicy: Exact
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: default, name: hooks, path: /mutate/v1, port: 8443}
    rules:
      - apiGroups: [none.example.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [widgets, widgets/status]
        scope: Namespaced
    namespaceSelector:
      matchExpressions: [{key: example.com/hooks, operator: In, values: ["on"]}]
    objectSelector:
      matchLabels: {hooked: "yes"}
    matchConditions:
      - {name: not-system, expression: "!request.userInfo.username.startsWith('system:')"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: small-widgets}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules:
      - {apiGroups: [none.example.com], apiVersions: ["*"], operations: ["*"], resources: ["*"]}
    excludeResourceRules:
      - {apiGroups: ["*"], apiVersions: [v1], operations: [DELETE], resources: [widgets], resourceNames: [large]}
  variables:
    - {name: size, expression: object.spec.size}
  validations:
    - expression: variables.size <= int(params.data.most)
      message: too large
      messageExpression: "'at most ' + string(params.data.most)"
      reason: Forbidden
  auditAnnotations:
    - {key: size, valueExpression: string(object.spec.size)}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: small-widgets}
spec:
  policyName: small-widgets
  validationActions: [Deny, Audit]
  paramRef: {name: sizes, namespace: default, parameterNotFoundAction: Allow}
  matchResources:
    namespaceSelector:
      matchLabels: {tier: small}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.seeds.example.com}
spec:
  group: seeds.example.com
  scope: Namespaced
  names: {kind: Queue, listKind: QueueList, plural: queues, singular: queue, shortNames: [q], categories: [all]}
  conversion: {strategy: None}
  versions:
    - name: v1beta1
      served: false
      storage: false
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      additionalPrinterColumns:
        - {name: Replicas, type: integer, jsonPath: .spec.replicas}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                replicas: {type: integer, minimum: 1, default: 1}
                tags: {type: object, additionalProperties: {type: string}}
                readers:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, maxLength: 20}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader, namespace: default}
spec: {holderIdentity: web-0, leaseDurationSeconds: 15, leaseTransitions: 2}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.local.example.com}
spec: {group: local.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: reports}
spec:
  priorityLevelConfiguration: {name: workload-low}
  matchingPrecedence: 900
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: reports, namespace: default}}
        - {kind: Group, group: {name: analysts}}
      resourceRules:
        - {verbs: [list, watch], apiGroups: [""], resources: [events], namespaces: [default]}
      nonResourceRules:
        - {verbs: [get], nonResourceURLs: [/metrics]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: reports}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 5
    lendablePercent: 50
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}
