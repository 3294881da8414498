package controllers

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/controllers/pass"
	"github.com/drover/drover/controllers/watch"
)

// setupIdentitySecrets makes each static identity an owner of its Secret, and of no other. That is how
// `clusterctl move` knows to copy the Secret, and to leave it for the clusters that stay.
func setupIdentitySecrets(_ context.Context, manager ctrl.Manager, environment pass.Environment, _ Options) error {
	api := environment.Client
	return ctrl.NewControllerManagedBy(manager).
		For(&infrav1.AWSClusterStaticIdentity{}).
		Watches(&corev1.Secret{}, watch.Listed(api, &infrav1.AWSClusterStaticIdentityList{}, watch.Everywhere)).
		Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			var identity infrav1.AWSClusterStaticIdentity
			// The cache holds only the Secrets of the manager's own namespace.
			var secrets corev1.SecretList
			if err := cmp.Or(api.Get(ctx, request.NamespacedName, &identity), api.List(ctx, &secrets)); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			owner := metav1.OwnerReference{APIVersion: infrav1.GroupVersion.String(), Kind: string(infrav1.ClusterStaticIdentityKind), Name: identity.Name, UID: identity.UID}
			var errs []error
			for _, secret := range secrets.Items {
				next := secret.DeepCopy()
				if secret.Name == identity.Spec.SecretRef {
					next.OwnerReferences = util.EnsureOwnerRef(next.OwnerReferences, owner)
				} else {
					next.OwnerReferences = util.RemoveOwnerRef(next.OwnerReferences, owner)
				}
				if !equality.Semantic.DeepEqual(next.OwnerReferences, secret.OwnerReferences) {
					errs = append(errs, api.Patch(ctx, next, client.MergeFromWithOptions(&secret, client.MergeFromWithOptimisticLock{})))
				}
			}
			return ctrl.Result{}, errors.Join(errs...)
		}))
}
