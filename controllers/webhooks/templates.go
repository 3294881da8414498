package webhooks

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/topology"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/drover/drover/api/v1beta2"
)

var templatePath = specPath.Child("template", "spec")

const templatesStay = "make a new template, and point to that"

// isTopologyDryRun reports whether a ClusterClass is trying out an edit, to see if it needs a new template.
func isTopologyDryRun(ctx context.Context, object client.Object) bool {
	request, err := admission.RequestFromContext(ctx)
	return err == nil && topology.IsDryRunRequest(request, object)
}

var clusterTemplateHook = hook[*infrav1.AWSClusterTemplate, infrav1.AWSClusterSpec]{
	kind: "AWSClusterTemplate",
	new:  func() *infrav1.AWSClusterTemplate { return &infrav1.AWSClusterTemplate{} },
	spec: func(t *infrav1.AWSClusterTemplate) infrav1.AWSClusterSpec { return t.Spec.Template.Spec },
	fill: func(t *infrav1.AWSClusterTemplate) { t.Spec.Template.Spec.Default() },
	check: func(ctx context.Context, old **infrav1.AWSClusterTemplate, next *infrav1.AWSClusterTemplate) field.ErrorList {
		var c checker
		_, external := next.Spec.Template.ObjectMeta.Annotations[clusterv1.ManagedByAnnotation]
		c.clusterSpec(templatePath, next.Spec.Template.Spec, false, external)
		c.forbid(old != nil && !isTopologyDryRun(ctx, next), templatePath, "cannot be changed: %s", templatesStay)
		return c.problems
	},
}

// templateHook returns the hook of a template kind that has no rules but those of its spec.
func templateHook[T client.Object, S any](kind string, empty func() T, spec func(T) S, check func(*checker, *field.Path, S)) hook[T, S] {
	return hook[T, S]{kind: kind, new: empty, spec: spec, check: func(ctx context.Context, old *T, next T) field.ErrorList {
		var c checker
		check(&c, templatePath, spec(next))
		c.forbid(old != nil && !isTopologyDryRun(ctx, next), templatePath, "cannot be changed: %s", templatesStay)
		return c.problems
	}}
}

var machineTemplateHook = templateHook("AWSMachineTemplate", func() *infrav1.AWSMachineTemplate { return &infrav1.AWSMachineTemplate{} },
	func(t *infrav1.AWSMachineTemplate) infrav1.AWSMachineSpec { return t.Spec.Template.Spec },
	func(c *checker, path *field.Path, spec infrav1.AWSMachineSpec) {
		c.machineSpec(path, spec)
		c.forbid(spec.ProviderID != nil, path.Child("providerID"), "each machine gets its own")
		c.forbid(spec.InstanceID != nil, path.Child("instanceID"), "each machine gets its own")
	})
