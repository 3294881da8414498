package webhooks

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/intent"
	"github.com/drover/drover/pkg/cloud/names"
	"github.com/drover/drover/pkg/cloud/scope"
)

// clusterInput is what the rules of an AWSCluster look at.
type clusterInput struct {
	Spec     infrav1.AWSClusterSpec
	External bool
}

var clusterHook = hook[*infrav1.AWSCluster, clusterInput]{
	kind: "AWSCluster",
	new:  func() *infrav1.AWSCluster { return &infrav1.AWSCluster{} },
	spec: func(c *infrav1.AWSCluster) clusterInput {
		return clusterInput{c.Spec, annotations.IsExternallyManaged(c)}
	},
	fill:    func(c *infrav1.AWSCluster) { c.Spec.Default() },
	restore: restoreCluster,
	check: func(_ context.Context, old **infrav1.AWSCluster, next *infrav1.AWSCluster) field.ErrorList {
		var c checker
		c.clusterSpec(specPath, next.Spec, old != nil && managedVPC(*old), annotations.IsExternallyManaged(next))
		c.forbid(next.Spec.NetworkSpec.SecurityGroupOverrides[infrav1.SecurityGroupEKSNodeAdditional] != "", specPath.Child("network", "securityGroupOverrides"), "node-eks-additional is for EKS")
		if old != nil {
			c.clusterUpdate(*old, next)
		}
		return c.problems
	},
}

func restoreCluster(old, next *infrav1.AWSCluster) {
	if next.Spec.ControlPlaneEndpoint.Host == "" && old.Spec.ControlPlaneEndpoint.Host != "" {
		next.Spec.ControlPlaneEndpoint = old.Spec.ControlPlaneEndpoint
	}
	if managedVPC(old) {
		next.Spec.NetworkSpec.VPC.ID = cmp.Or(next.Spec.NetworkSpec.VPC.ID, old.Spec.NetworkSpec.VPC.ID)
	}
}

func journalOf(object client.Object) intent.Record {
	// A journal that cannot be read counts as empty, and the controller reports it.
	record, _ := intent.Decode(object.GetAnnotations()[infrav1.JournalAnnotation], client.ObjectKeyFromObject(object).String())
	return record
}

// managedVPC reports whether Drover is known to have made the cluster's VPC.
func managedVPC(c *infrav1.AWSCluster) bool {
	return c.Status.Network.VPC.Managed || journalOf(c).Entries[scope.VPCKey].ID != ""
}

func (c *checker) clusterSpec(path *field.Path, spec infrav1.AWSClusterSpec, managed, external bool) {
	c.unsupported(path, map[string]bool{"s3Bucket": spec.S3Bucket != nil, "secondaryControlPlaneLoadBalancer": spec.SecondaryControlPlaneLoadBalancer != nil})
	if spec.Partition != "" && spec.Region != "" {
		c.invalid(spec.Partition != names.Partition(spec.Region), path.Child("partition"), spec.Partition, "region %s is in partition %s", spec.Region, names.Partition(spec.Region))
	}
	c.require(spec.ControlPlaneEndpoint.Host != "" && spec.ControlPlaneEndpoint.Port == 0, path.Child("controlPlaneEndpoint", "port"), "a host needs a port")
	c.tags(path.Child("additionalTags"), spec.AdditionalTags)
	c.sshKeyName(path.Child("sshKeyName"), spec.SSHKeyName)
	c.imageLookup(path, spec.ImageLookup)
	c.cidrs(path.Child("bastion", "allowedCIDRBlocks"), spec.Bastion.AllowedCIDRBlocks, false)
	if manager := spec.CloudControllerManager; manager != nil {
		c.forbid(manager.HasTag() && manager.Version != "", path.Child("cloudControllerManager", "version"), "the image has a tag or a digest already")
		c.forbid(manager.Enabled && external, path.Child("cloudControllerManager"), "Drover does nothing for an AWSCluster that something else manages")
	}
	c.loadBalancer(path.Child("controlPlaneLoadBalancer"), spec)
	c.network(path.Child("network"), spec.NetworkSpec, !external && (managed || spec.NetworkSpec.VPC.ID == ""), external)
}

func (c *checker) clusterUpdate(old, next *infrav1.AWSCluster) {
	record := journalOf(old)
	built := record.MayHoldResources() || old.Status.Network.VPC.ID != "" || old.Spec.ControlPlaneEndpoint.Host != ""
	if region := cmp.Or(old.Spec.Region, record.Home.Region); built && region != "" && old.Spec.Region != next.Spec.Region {
		immutable(c, specPath.Child("region"), region, next.Spec.Region, "the cluster lives in "+region)
	}
	if old.Spec.ControlPlaneEndpoint.Host != "" {
		immutable(c, specPath.Child("controlPlaneEndpoint"), old.Spec.ControlPlaneEndpoint, next.Spec.ControlPlaneEndpoint, "certificates and kubeconfigs name it")
	}
	c.forbid(annotations.IsExternallyManaged(old) && !annotations.IsExternallyManaged(next), field.NewPath("metadata", "annotations"),
		"an externally managed cluster cannot be handed to Drover, which would build a second copy of it")
	if built && !annotations.IsExternallyManaged(next) {
		c.networkUpdate(specPath.Child("network"), old, next)
		c.loadBalancerUpdate(specPath.Child("controlPlaneLoadBalancer"), old, next)
	}
}
