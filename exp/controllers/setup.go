// Package controllers reconciles the kinds that are behind feature gates.
package controllers

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	base "github.com/drover/drover/controllers"
	"github.com/drover/drover/controllers/pass"
	"github.com/drover/drover/controllers/watch"
	"github.com/drover/drover/pkg/feature"
)

// Setup adds the controllers whose gates are on to a manager.
func Setup(manager ctrl.Manager, environment pass.Environment, options base.Options) error {
	var errs []error
	if options.Gates[feature.EKS] && options.Gates[feature.MachinePool] {
		errs = append(errs, setupManagedPools(manager, environment, options))
	}
	if options.Gates[feature.EKS] && options.Gates[feature.EKSFargate] {
		errs = append(errs, setupFargateProfiles(manager, environment, options))
	}
	return errors.Join(errs...)
}

// sharesRole reports whether another object of the same kind and cluster, which is to stay, names an object's role.
func sharesRole[T client.Object](ctx context.Context, reader client.Reader, object T, list client.ObjectList, roleOf func(T) string) (shared bool, _ error) {
	if roleOf(object) == "" || object.GetDeletionTimestamp().IsZero() {
		return false, nil
	}
	if err := reader.List(ctx, list, watch.SameCluster(object)...); err != nil {
		return false, err
	}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		other := item.(T)
		shared = shared || other.GetUID() != object.GetUID() && other.GetDeletionTimestamp().IsZero() && roleOf(other) == roleOf(object)
		return nil
	})
	return shared, err
}
