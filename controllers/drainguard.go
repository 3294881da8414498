package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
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
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=patch

const (
	// guardHook holds a drain back only for the moment in which protected pods get Cluster API's label. A hook that
	// waited for the pods would escape the drain timeout.
	guardHook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/drover"
	// guardPeriod is how soon a finished job releases its node.
	guardPeriod = 5 * time.Second
)

// drainGuard gives the workers of MachineDeployments, which Cluster API drains, the protection that graceful pools have.
type drainGuard struct {
	pass.Environment
	options Options
}

func setupDrainGuard(_ context.Context, manager ctrl.Manager, environment pass.Environment, options Options) error {
	type input struct {
		Node   string
		Object watch.Input
	}
	return ctrl.NewControllerManagedBy(manager).Named("drainguard").
		For(&clusterv1.Machine{}, watch.Changed(func(m *clusterv1.Machine) input { return input{m.Status.NodeRef.Name, watch.InputOf(m)} })).
		Watches(&clusterv1.Cluster{}, watch.Listed(environment.Client, &clusterv1.MachineList{}, watch.SameCluster), watch.Changed(watch.ClusterInputOf)).
		WithOptions(controller.Options{MaxConcurrentReconciles: options.MachineConcurrency}).
		Complete(&drainGuard{environment, options})
}

func (r *drainGuard) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	machine, cluster := &clusterv1.Machine{}, &clusterv1.Cluster{}
	err := r.Client.Get(ctx, request.NamespacedName, machine)
	if err == nil {
		err = r.Client.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}, cluster)
	}
	ours := machine.Spec.InfrastructureRef.Kind == "AWSMachine" && !util.IsControlPlaneMachine(machine) && !r.options.FilteredOut(machine)
	if err != nil || !ours || !machine.Status.NodeRef.IsDefined() || annotations.IsPaused(cluster, machine) || !cluster.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	hooked := metav1.HasAnnotation(machine.ObjectMeta, guardHook)
	if machine.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.setHook(ctx, machine, true)
	}
	if mode := cmp.Or(infrav1.Mode(cluster.Annotations[infrav1.ModeAnnotation]), infrav1.ManageMode); hooked && (mode == infrav1.ObserveMode || !mode.Known()) {
		r.Events.Eventf(machine, corev1.EventTypeWarning, "DrainHeld", "Node %s is not drained, since this mode would leave its instance running. Set the mode to manage, or delete the Cluster", machine.Status.NodeRef.Name)
		return ctrl.Result{}, nil
	}
	// Without a drain, or once its time is up, a cluster that does not answer must not keep the Machine.
	timeout := time.Duration(ptr.Deref(machine.Spec.Deletion.NodeDrainTimeoutSeconds, 0)) * time.Second
	if metav1.HasAnnotation(machine.ObjectMeta, clusterv1.ExcludeNodeDrainingAnnotation) || hooked && timeout > 0 && time.Since(machine.DeletionTimestamp.Time) > timeout {
		return ctrl.Result{}, r.setHook(ctx, machine, false)
	}
	left, err := r.guard(ctx, cluster, machine, hooked)
	if err != nil {
		r.Events.Eventf(machine, corev1.EventTypeWarning, infrav1.FailedReason, "Cannot look for protected pods on Node %s: %v", machine.Status.NodeRef.Name, err)
		return ctrl.Result{RequeueAfter: 2 * guardPeriod}, nil
	}
	if err := r.setHook(ctx, machine, false); err != nil || !left {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: guardPeriod}, nil
}

func (r *drainGuard) guard(ctx context.Context, cluster *clusterv1.Cluster, machine *clusterv1.Machine, first bool) (left bool, _ error) {
	var awsMachine infrav1.AWSMachine
	readErr := r.Client.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.InfrastructureRef.Name}, &awsMachine)
	connection, err := parents.Workload(ctx, r.Environment, cluster, machine.Labels)
	if err := errors.Join(client.IgnoreNotFound(readErr), err); err != nil {
		return false, err
	}
	connection.Policy.UnsafeToEvict = cmp.Or(machine.Annotations[infrav1.ProtectUnsafeToEvictAnnotation], awsMachine.Annotations[infrav1.ProtectUnsafeToEvictAnnotation]) == "true"
	return connection.Guard(ctx, machine.Status.NodeRef.Name, first)
}

func (r *drainGuard) setHook(ctx context.Context, machine *clusterv1.Machine, wanted bool) error {
	before := machine.DeepCopy()
	if metav1.HasAnnotation(machine.ObjectMeta, guardHook) == wanted {
		return nil
	}
	if delete(machine.Annotations, guardHook); wanted {
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, guardHook, "drover")
	}
	return client.IgnoreNotFound(r.Client.Patch(ctx, machine, client.MergeFrom(before)))
}
