package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/drover/drover/api/v1beta2"
	base "github.com/drover/drover/controllers"
	"github.com/drover/drover/controllers/parents"
	"github.com/drover/drover/controllers/pass"
	"github.com/drover/drover/controllers/watch"
	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/inventory"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/services/asg"
	"github.com/drover/drover/pkg/cloud/services/compute"
	"github.com/drover/drover/pkg/cloud/services/eks"
	"github.com/drover/drover/pkg/cloud/services/iam"
	"github.com/drover/drover/pkg/converge"
	"github.com/drover/drover/pkg/feature"
	"github.com/drover/drover/pkg/kubeversion"
	"github.com/drover/drover/pkg/status"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=awsmanagedmachinepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=awsmanagedmachinepools/status,verbs=patch
// The replicas of a pool that an autoscaler runs are reported back.
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=patch

var poolTopics = []status.Topic{
	{Type: expv1.IAMNodegroupRolesReadyCondition, Kinds: []string{string(scope.RoleKey)}},
	{Type: expv1.LaunchTemplateReadyCondition, Kinds: []string{string(scope.LaunchTemplateKey)}, Secondary: true},
	{Type: expv1.EKSNodegroupReadyCondition, Kinds: []string{string(scope.NodeGroupKey)}, Essential: true},
	{Type: expv1.EKSNodegroupUpToDateCondition, Kinds: []string{string(eks.GroupSettingsKey)}, Secondary: true},
	{Type: expv1.EKSNodegroupHealthyCondition, Kinds: []string{string(eks.GroupHealthKey)}, Secondary: true},
	{Type: expv1.ASGReadyCondition, Kinds: []string{string(asg.NodesKey)}, Secondary: true},
}

type managedPoolReconciler struct {
	*pass.Runner
	options base.Options
}

// poolInput is what a pool reads of its MachinePool.
type poolInput struct {
	Replicas   int32
	Autoscaled bool
	Version    string
	Bootstrap  clusterv1.Bootstrap
}

func poolInputOf(owner *clusterv1.MachinePool) poolInput {
	spec := owner.Spec.Template.Spec
	return poolInput{ptr.Deref(owner.Spec.Replicas, 1), annotations.ReplicasManagedByExternalAutoscaler(owner), spec.Version, spec.Bootstrap}
}

func setupManagedPools(manager ctrl.Manager, environment pass.Environment, options base.Options) error {
	r := &managedPoolReconciler{pass.NewRunner(environment, expv1.ManagedMachinePoolFinalizer, min(options.SyncPeriod, inventory.PoolPeriod), options.MachineConcurrency), options}
	list := &expv1.AWSManagedMachinePoolList{}
	ofOwner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, owner client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: owner.GetNamespace(), Name: owner.(*clusterv1.MachinePool).Spec.Template.Spec.InfrastructureRef.Name}}}
	})
	return watch.EKSParents(watch.Identities(ctrl.NewControllerManagedBy(manager), r.Client, list), r.Client, list).
		For(&expv1.AWSManagedMachinePool{}, watch.Changed(watch.InputOf)).
		Watches(&clusterv1.MachinePool{}, ofOwner, watch.Changed(poolInputOf)).
		WithOptions(controller.Options{MaxConcurrentReconciles: pass.WorkersPerSlot * options.MachineConcurrency}).
		Complete(r)
}

func (r *managedPoolReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	pool := &expv1.AWSManagedMachinePool{}
	p, err := r.Begin(ctx, request.NamespacedName, pool)
	if p == nil || r.options.FilteredOut(pool) {
		return ctrl.Result{}, err
	}
	owner, err := util.GetOwnerMachinePool(ctx, r.Client, pool.ObjectMeta)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	found, err := r.reconcile(ctx, p, pool, owner)
	if p.Spoke() {
		concludePool(p, pool, owner, found)
	}
	return p.End(ctx, err)
}

func (r *managedPoolReconciler) reconcile(ctx context.Context, p *pass.Pass, pool *expv1.AWSManagedMachinePool, owner *clusterv1.MachinePool) (*scope.FoundNodeGroup, error) {
	name := parents.ClusterName(pool)
	if owner != nil {
		name = owner.Spec.ClusterName
	}
	above, err := parents.Read(ctx, r.Client, pool.Namespace, name)
	if err != nil {
		return nil, err
	}
	if paused, err := p.Paused(ctx, above.Cluster); paused || err != nil {
		return nil, err
	}
	switch reason, message := above.MissingEKS(name); {
	case p.Deleting():
		return nil, r.delete(ctx, p, pool, above)
	case owner == nil:
		p.Wait(expv1.EKSNodegroupReadyCondition, infrav1.WaitingForClusterReason, "No MachinePool owns this AWSManagedMachinePool yet")
	case reason != "":
		p.Wait(expv1.EKSNodegroupReadyCondition, reason, message)
	default:
		return r.build(ctx, p, pool, owner, above)
	}
	return nil, nil
}

func (r *managedPoolReconciler) build(ctx context.Context, p *pass.Pass, pool *expv1.AWSManagedMachinePool, owner *clusterv1.MachinePool, above parents.Parents) (*scope.FoundNodeGroup, error) {
	input, target := poolInputOf(owner), above.Target()
	facts := scope.PoolFacts{Replicas: input.Replicas, Autoscaled: input.Autoscaled, Version: input.Version, CreateRoles: r.options.Gates[feature.EKSEnableIAM]}
	target.Inputs += fmt.Sprint(input.Autoscaled, input.Version, ptr.Deref(input.Bootstrap.DataSecretName, ""), *above.ControlPlane.Status.Version)
	if !input.Autoscaled {
		target.Inputs += fmt.Sprint(input.Replicas)
	}
	inputs, ok, err := p.Connect(ctx, target)
	if !ok {
		return nil, err
	}
	var dataErr error
	if pool.Spec.AWSLaunchTemplate != nil {
		facts.BootstrapData, dataErr = parents.BootstrapData(ctx, r.Live, pool.Namespace, input.Bootstrap)
	}
	p.UpgradeStart(kubeversion.Of(pool.Status.Version), kubeversion.Of(input.Version))
	api, group := p.Session, scope.ForNodeGroup(inputs, pool, above.ControlPlane, facts)
	template, service := compute.LaunchTemplate(group, api.EC2), eks.NewNodeGroup(group, api.EKS)
	// Only the template has to wait for the data. The group can still be scaled.
	if pending := input.Bootstrap.ConfigRef.IsDefined() && ptr.Deref(input.Bootstrap.DataSecretName, "") == ""; template != nil && (dataErr != nil || pending) {
		template = []converge.Resource{converge.Step{Name: scope.LaunchTemplateKey, Look: func(context.Context) (converge.Finding, error) {
			return converge.Finding{State: converge.Busy, Reason: infrav1.WaitingForBootstrapDataReason, Why: "MachinePool " + owner.Name + " has no bootstrap data yet"}, dataErr
		}}}
	}
	resources := slices.Concat([]converge.Resource{iam.Role(group.Role, api.IAM)}, template, []converge.Resource{service.Group()}, service.Upkeep(), asg.Resources(group, api.AutoScaling))
	if _, err := p.Run(ctx, resources, poolTopics); err != nil {
		return nil, err
	}
	return group.Found, r.publishNodes(ctx, p, pool, owner, group.Found)
}

func (r *managedPoolReconciler) publishNodes(ctx context.Context, p *pass.Pass, pool *expv1.AWSManagedMachinePool, owner *clusterv1.MachinePool, found *scope.FoundNodeGroup) error {
	nodes := found.Nodes
	if nodes == nil {
		return nil
	}
	if !slices.Equal(pool.Spec.ProviderIDList, nodes.ProviderIDs) {
		if err := p.WriteSpec(ctx, pass.SpecFields{ProviderIDList: &nodes.ProviderIDs}); err != nil {
			return err
		}
	}
	pool.Status.Replicas = int32(len(nodes.ProviderIDs))
	// While EKS replaces nodes, the size includes its surge.
	if input := poolInputOf(owner); !input.Autoscaled || input.Replicas == nodes.Desired || found.Replacing {
		return nil
	}
	return r.Client.Patch(ctx, owner, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, nodes.Desired)))
}

func (r *managedPoolReconciler) delete(ctx context.Context, p *pass.Pass, pool *expv1.AWSManagedMachinePool, above parents.Parents) error {
	if !p.Held() || above.ControlPlane == nil && !p.MayHoldResources() {
		return p.Release(ctx)
	}
	shared, err := sharesRole(ctx, r.Client, pool, &expv1.AWSManagedMachinePoolList{}, func(pool *expv1.AWSManagedMachinePool) string { return pool.Spec.RoleName })
	if err != nil {
		return err
	}
	used := p.MayHoldResources() || pool.Status.Ready
	inputs, ok, err := p.ConnectOrRelease(ctx, above.Target(), used)
	if !ok {
		return err
	}
	api, group := p.Session, scope.ForNodeGroup(inputs, pool, above.ControlPlane, scope.PoolFacts{CreateRoles: r.options.Gates[feature.EKSEnableIAM], SharesRole: shared})
	report, err := p.Run(ctx, append(compute.LaunchTemplate(group, api.EC2), iam.Role(group.Role, api.IAM), eks.NewNodeGroup(group, api.EKS).Teardown()), poolTopics)
	if err != nil {
		return err
	}
	return p.Finish(ctx, report, used)
}

// concludePool derives what other tools read. The owner and what was found may be nil.
func concludePool(p *pass.Pass, pool *expv1.AWSManagedMachinePool, owner *clusterv1.MachinePool, found *scope.FoundNodeGroup) {
	s := &pool.Status
	s.ObservedGeneration, found = pool.Generation, cmp.Or(found, &scope.FoundNodeGroup{})
	if conditions.IsTrue(pool, infrav1.ReadyCondition) {
		s.Ready, s.Initialization.Provisioned = true, new(true)
	}
	if found.Version != 0 {
		s.Version = found.Version.String()
	}
	if found.TemplateID != "" {
		s.LaunchTemplateID, s.LaunchTemplateVersion = &found.TemplateID, new(strconv.FormatInt(found.TemplateVersion, 10))
	}
	if pool.Spec.AWSLaunchTemplate != nil {
		p.Mirror(expv1.PostLaunchTemplateUpdateOperationCondition, expv1.EKSNodegroupUpToDateCondition)
	}
	progress := cmp.Or(conditions.GetMessage(pool, expv1.EKSNodegroupUpToDateCondition), "no node has been replaced yet")
	if found.Replacing && found.Nodes != nil {
		progress = fmt.Sprintf("%d of %d nodes are new", found.Nodes.UpToDate, len(found.Nodes.ProviderIDs))
	}
	p.Upgrading(kubeversion.Of(s.Version), kubeversion.Of(ptr.Deref(owner, clusterv1.MachinePool{}).Spec.Template.Spec.Version), progress)
}
