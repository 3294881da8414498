package scope

import (
	"cmp"

	"k8s.io/utils/ptr"

	eksv1 "github.com/drover/drover/api/controlplane/v1beta2"
	infrav1 "github.com/drover/drover/api/v1beta2"
	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/names"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
	"github.com/drover/drover/pkg/kubeversion"
)

// NodeGroup is the input of the services that run an AWSManagedMachinePool.
type NodeGroup struct {
	Base
	// Object is the pool's name, and Name the group's in EKS.
	Object, Name string
	// Spec has the control plane's fallbacks filled in.
	Spec expv1.AWSManagedMachinePoolSpec
	PoolFacts
	ClusterVersion kubeversion.Minor
	Network        infrav1.NetworkStatus
	Role           Role
	Found          *FoundNodeGroup
}

// PoolFacts holds what a pool does not say itself.
type PoolFacts struct {
	Replicas int32
	// Autoscaled is true if something other than Replicas decides the size.
	Autoscaled bool
	// Version is the MachinePool's, and may be empty.
	Version       string
	BootstrapData Secret
	CreateRoles   bool
	SharesRole    bool
}

// FoundNodeGroup is filled in as the resources of a pool are observed.
type FoundNodeGroup struct {
	TemplateID      string
	TemplateVersion int64
	// CustomImage is true if the launch template names an image, so that EKS chooses none.
	CustomImage  bool
	ScalingGroup string
	// Version is the last that the group has finished moving to. It is zero if that is not known.
	Version kubeversion.Minor
	// Replacing is true while EKS replaces the nodes.
	Replacing bool
	// Nodes is nil until the Auto Scaling group has been observed.
	Nodes *Nodes
}

// Nodes are the instances of an Auto Scaling group.
type Nodes struct {
	ProviderIDs []string
	// Desired is the group's own target, and UpToDate counts the instances from its current launch template.
	Desired, UpToDate int32
}

// ForNodeGroup builds the scope of an AWSManagedMachinePool. The control plane may be nil during deletion.
func ForNodeGroup(base Base, pool *expv1.AWSManagedMachinePool, controlPlane *eksv1.AWSManagedControlPlane, facts PoolFacts) NodeGroup {
	controlPlane = cmp.Or(controlPlane, &eksv1.AWSManagedControlPlane{})
	spec := pool.Spec.DeepCopy()
	if access := spec.RemoteAccess; access != nil {
		access.SSHKeyName = cmp.Or(access.SSHKeyName, controlPlane.Spec.SSHKeyName, ptr.To(infrav1.DefaultSSHKeyName))
	}
	if template := spec.AWSLaunchTemplate; template != nil {
		template.Name = cmp.Or(template.Name, controlPlane.Name+"-"+pool.Name)
		template.ImageLookup = inheritLookup(template.ImageLookup, controlPlane.Spec.ImageLookup)
	}
	base = base.WithUserTags(tags.Set(controlPlane.Spec.AdditionalTags), tags.Set(spec.AdditionalTags)).InKubernetes()
	group := NodeGroup{
		Base: base, Object: pool.Name, Name: cmp.Or(spec.EKSNodegroupName, names.NodeGroup(pool.Namespace, pool.Name)), Spec: *spec, PoolFacts: facts,
		ClusterVersion: kubeversion.Of(ptr.Deref(controlPlane.Status.Version, "")), Network: *controlPlane.Status.Network.DeepCopy(), Found: &FoundNodeGroup{},
		Role: newRole(base, spec.RoleOptions, facts.CreateRoles, names.EC2Principal(names.Partition(base.Region)),
			"AmazonEC2ContainerRegistryReadOnly", "AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy"),
	}
	group.Role.Shared = facts.SharesRole
	group.Role.choose(spec.RoleName, names.NodeGroupRole(base.KubernetesName(), group.Name), names.DefaultNodeGroupRole)
	return group
}

// Key returns the key, in tags and in the journal, of the pool's resource of one kind.
func (g NodeGroup) Key(kind converge.Key) converge.Key { return kind + converge.Key("/"+g.Object) }

// AheadOfControlPlane reports whether the pool asks for a version that its nodes may not run yet.
func (g NodeGroup) AheadOfControlPlane() bool { return kubeversion.Of(g.Version) > g.ClusterVersion }

// Size returns the bounds and the size that the spec and the MachinePool's replicas ask for together.
func (g NodeGroup) Size() (least, most, desired int32) {
	bounds := ptr.Deref(g.Spec.Scaling, expv1.Scaling{})
	least = ptr.Deref(bounds.MinSize, min(g.Replicas, ptr.Deref(bounds.MaxSize, g.Replicas)))
	most = ptr.Deref(bounds.MaxSize, max(g.Replicas, least, 1))
	return least, most, min(max(g.Replicas, least), most)
}

// FargateProfile is the input of the services that run an AWSFargateProfile.
type FargateProfile struct {
	Base
	// Object is the AWSFargateProfile's name, and Name the profile's in EKS.
	Object, Name string
	Spec         expv1.AWSFargateProfileSpec
	Network      infrav1.NetworkStatus
	Role         Role
}

// ForFargateProfile builds the scope of an AWSFargateProfile. The control plane may be nil during deletion.
func ForFargateProfile(base Base, object *expv1.AWSFargateProfile, controlPlane *eksv1.AWSManagedControlPlane, createRoles, sharesRole bool) FargateProfile {
	controlPlane = cmp.Or(controlPlane, &eksv1.AWSManagedControlPlane{})
	spec := object.Spec.DeepCopy()
	base = base.WithUserTags(tags.Set(controlPlane.Spec.AdditionalTags), tags.Set(spec.AdditionalTags))
	options := infrav1.RoleOptions{RolePath: spec.RolePath, RolePermissionsBoundary: spec.RolePermissionsBoundary}
	profile := FargateProfile{
		Base: base, Object: object.Name, Name: cmp.Or(spec.ProfileName, names.FargateProfile(object.Namespace, object.Name)), Spec: *spec,
		Network: *controlPlane.Status.Network.DeepCopy(),
		Role:    newRole(base, options, createRoles, "eks-fargate-pods.amazonaws.com", "AmazonEKSFargatePodExecutionRolePolicy"),
	}
	profile.Role.Shared = sharesRole
	profile.Role.choose(spec.RoleName, names.FargateRole(base.Owner.Cluster, profile.Name), names.DefaultFargateRole)
	return profile
}
