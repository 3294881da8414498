package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/controllers/pass"
)

// changed passes creations, deletions, and the updates that alter what view returns.
func changed[T client.Object, V any](view func(T) V) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !equality.Semantic.DeepEqual(view(e.ObjectOld.(T)), view(e.ObjectNew.(T)))
	}})
}

// input is the part of an object that others write. A controller's own writes must not wake it, or
// no back-off would hold.
type input struct {
	Generation          int64
	Deleting            bool
	Owners              int
	Labels, Annotations map[string]string
}

func inputOf(object client.Object) input {
	return input{
		Generation: object.GetGeneration(), Deleting: !object.GetDeletionTimestamp().IsZero(), Owners: len(object.GetOwnerReferences()),
		Labels: object.GetLabels(), Annotations: pass.OthersAnnotations(object),
	}
}

// clusterInput is what the controllers read of a Cluster.
type clusterInput struct {
	Paused, Provisioned *bool
	Infrastructure      clusterv1.ContractVersionedObjectReference
}

func clusterInputOf(cluster *clusterv1.Cluster) clusterInput {
	return clusterInput{cluster.Spec.Paused, cluster.Status.Initialization.InfrastructureProvisioned, cluster.Spec.InfrastructureRef}
}

// filteredOut reports whether an object is another manager's to reconcile.
func (o Options) filteredOut(object client.Object) bool {
	return o.WatchFilter != "" && !labels.HasWatchLabel(object, o.WatchFilter)
}

// enqueueListed asks for a pass over the objects that a listing returns.
func enqueueListed(reader client.Reader, empty client.ObjectList, narrow func(client.Object) []client.ListOption) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, cause client.Object) []ctrl.Request {
		list := empty.DeepCopyObject().(client.ObjectList)
		if err := reader.List(ctx, list, append(narrow(cause), client.UnsafeDisableDeepCopy)...); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot list the objects that a change affects")
			return nil
		}
		var requests []ctrl.Request
		_ = meta.EachListItem(list, func(item runtime.Object) error { // The list is known to be one, and the function never fails.
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
			return nil
		})
		return requests
	})
}

func everywhere(client.Object) []client.ListOption { return nil }

func sameNamespace(cause client.Object) []client.ListOption {
	return []client.ListOption{client.InNamespace(cause.GetNamespace())}
}

func inCluster(namespace, cluster string) []client.ListOption {
	return []client.ListOption{client.InNamespace(namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster}}
}

// watchIdentities makes a grant, a revocation or a new key take effect at once.
func watchIdentities(controller *builder.Builder, reader client.Reader, affected client.ObjectList) *builder.Builder {
	all := enqueueListed(reader, affected, everywhere)
	generation := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	inside := func(namespace client.Object) []client.ListOption {
		return []client.ListOption{client.InNamespace(namespace.GetName())}
	}
	return controller.
		Watches(&infrav1.AWSClusterControllerIdentity{}, all, generation).
		Watches(&infrav1.AWSClusterRoleIdentity{}, all, generation).
		Watches(&infrav1.AWSClusterStaticIdentity{}, all, generation).
		Watches(&corev1.Secret{}, all, changed(func(secret *corev1.Secret) map[string][]byte { return secret.Data })).
		Watches(&corev1.Namespace{}, enqueueListed(reader, affected, inside), builder.WithPredicates(predicate.LabelChangedPredicate{}))
}
