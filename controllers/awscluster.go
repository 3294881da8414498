package controllers

import (
	"context"
	"slices"
	"time"

	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/services/asg"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/controllers/parents"
	"github.com/drover/drover/controllers/pass"
	"github.com/drover/drover/controllers/watch"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/services/compute"
	"github.com/drover/drover/pkg/cloud/services/elb"
	"github.com/drover/drover/pkg/cloud/services/gc"
	"github.com/drover/drover/pkg/cloud/services/network"
	"github.com/drover/drover/pkg/converge"
)

// clusterPeriod is how often a settled cluster is compared with the shared listings, at the least.
const clusterPeriod = time.Minute

type clusterReconciler struct {
	*pass.Runner
	options Options
}

func newClusterReconciler(environment pass.Environment, options Options) *clusterReconciler {
	return &clusterReconciler{pass.NewRunner(environment, infrav1.ClusterFinalizer, min(options.SyncPeriod, clusterPeriod), options.ClusterConcurrency), options}
}

func setupClusters(_ context.Context, manager ctrl.Manager, environment pass.Environment, options Options) error {
	r := newClusterReconciler(environment, options)
	neighbours := watch.Listed(r.Client, &infrav1.AWSClusterList{}, watch.SameNamespace)
	return watch.Identities(ctrl.NewControllerManagedBy(manager), r.Client, &infrav1.AWSClusterList{}).
		For(&infrav1.AWSCluster{}, watch.Changed(watch.InputOf)).
		Watches(&clusterv1.Cluster{}, neighbours, watch.Changed(watch.ClusterInputOf)).
		Watches(&infrav1.AWSMachine{}, watch.Listed(r.Client, &infrav1.AWSClusterList{}, watch.SameCluster), watch.Deletions()).
		Watches(&clusterv1.Machine{}, watch.Listed(r.Client, &infrav1.AWSClusterList{}, watch.SameCluster), watch.ControlPlaneMembership()).
		Watches(&expv1.AWSMachinePool{}, watch.Listed(r.Client, &infrav1.AWSClusterList{}, watch.SameCluster), watch.Deletions()).
		WithOptions(controller.Options{MaxConcurrentReconciles: pass.WorkersPerSlot * options.ClusterConcurrency}).
		Complete(r)
}

func (r *clusterReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	awsCluster := &infrav1.AWSCluster{}
	p, err := r.Begin(ctx, request.NamespacedName, awsCluster)
	if p == nil || r.options.FilteredOut(awsCluster) {
		return ctrl.Result{}, err
	}
	if annotations.IsExternallyManaged(awsCluster) {
		if p.Deleting() {
			// It was ours before it was handed over, and its resources are now someone else's to delete.
			return ctrl.Result{}, p.Release(ctx)
		}
		return ctrl.Result{}, nil
	}
	err = r.reconcile(ctx, p, awsCluster)
	if p.Spoke() {
		awsCluster.Status.ObservedGeneration = awsCluster.Generation
	}
	return p.End(ctx, err)
}

func (r *clusterReconciler) reconcile(ctx context.Context, p *pass.Pass, awsCluster *infrav1.AWSCluster) error {
	cluster, err := util.GetOwnerCluster(ctx, r.Client, awsCluster.ObjectMeta)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if halted, err := p.Halted(ctx, cluster); halted || err != nil {
		return err
	}
	// Resources are tagged with the Cluster's name, so only the AWSCluster that it names may act.
	if cluster != nil && cluster.Spec.InfrastructureRef.Name != awsCluster.Name {
		cluster = nil
	}
	switch {
	case p.Deleting():
		return r.delete(ctx, p, awsCluster, cluster)
	case cluster == nil:
		p.Wait("", infrav1.WaitingForClusterReason, "No Cluster names this AWSCluster in spec.infrastructureRef yet")
		return nil
	default:
		return r.build(ctx, p, awsCluster, cluster)
	}
}

func targetOf(awsCluster *infrav1.AWSCluster, cluster *clusterv1.Cluster, clusterName string) pass.Target {
	target := parents.Parents{Cluster: cluster, Infrastructure: awsCluster}.Target()
	target.Cluster, target.Surroundings = clusterName, ""
	return target
}

func (r *clusterReconciler) scopes(base scope.Base, awsCluster *infrav1.AWSCluster, cluster *clusterv1.Cluster) scope.Cluster {
	options := r.options.clusterOptions()
	if cluster != nil {
		options.APIServerPort = cluster.Spec.ClusterNetwork.APIServerPort
	}
	return scope.ForCluster(base, awsCluster, options)
}

func (r *clusterReconciler) build(ctx context.Context, p *pass.Pass, awsCluster *infrav1.AWSCluster, cluster *clusterv1.Cluster) error {
	base, ok, err := p.Connect(ctx, targetOf(awsCluster, cluster, cluster.Name))
	if !ok {
		return err
	}
	awsCluster.Status.AccountID = p.Session.Account
	scopes := r.scopes(base, awsCluster, cluster)
	vpc := network.New(scopes.Network, p.Session.EC2)
	resources, err := vpc.Resources(ctx)
	if err != nil {
		p.Fail(infrav1.VpcReadyCondition, err)
		return nil
	}
	bastion := compute.NewBastion(scopes.Bastion, p.Session.EC2)
	balancer := elb.New(scopes.LoadBalancer, elb.Clients{Classic: p.Session.ELB, V2: p.Session.ELBv2})
	checks := base.ClusterPreflight(vpc.Demands(), balancer.Demands(), bastion.Demands())
	provider, err := r.cloudProvider(ctx, base, awsCluster, cluster)
	if err != nil {
		return err
	}
	p.DependOn(provider.Version.String())
	report, err := p.Run(ctx, slices.Concat([]converge.Resource{checks}, resources, balancer.Resources(), []converge.Resource{bastion.Resource()}, provider.Resources()), clusterTopics(awsCluster))
	if err != nil {
		return err
	}
	p.Qualify(provider.Remark(report))
	found := *scopes.Network.Found
	if err := p.WriteSpec(ctx, clusterSpecFields(awsCluster, found, report, scopes.LoadBalancer.Port)); err != nil {
		return err
	}
	reportCluster(&awsCluster.Status, found, bastion.Instance, report)
	awsCluster.Status.FreeAddresses = vpc.FreeAddresses(awsCluster.Status.FreeAddresses)
	return nil
}

func (r *clusterReconciler) delete(ctx context.Context, p *pass.Pass, awsCluster *infrav1.AWSCluster, cluster *clusterv1.Cluster) error {
	awsCluster.Status.Ready = false
	name, used := deletionFacts(p, awsCluster, cluster)
	if !p.Held() || name == "" {
		return p.Release(ctx)
	}
	if waiting, err := awaitMembers(ctx, p, r.Client, awsCluster.Namespace, name, &infrav1.AWSMachineList{}, &expv1.AWSMachinePoolList{}); waiting || err != nil {
		return err
	}
	base, ok, err := p.ConnectOrRelease(ctx, targetOf(awsCluster, cluster, name), used)
	if !ok {
		return err
	}
	scopes, api := r.scopes(base, awsCluster, cluster), p.Session
	report, err := p.Run(ctx, slices.Concat(
		network.New(scopes.Network, api.EC2).Teardown(),
		elb.New(scopes.LoadBalancer, elb.Clients{Classic: api.ELB, V2: api.ELBv2}).Teardown(),
		gc.Teardown(scopes.Cleanup, gc.Clients{EC2: api.EC2, Classic: api.ELB, V2: api.ELBv2}),
		[]converge.Resource{compute.Teardown(base, api.EC2), asg.Sweep(base, api.AutoScaling), compute.TemplateSweep(base, api.EC2)},
	), clusterTopics(awsCluster))
	if err != nil {
		return err
	}
	p.Warn(*scopes.Cleanup.Skipped)
	return p.Finish(ctx, report, used)
}
