package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/controllers/pass"
	"github.com/drover/drover/controllers/watch"
)

// deletionFacts returns the name under which a cluster's resources are tagged, and whether it can have any.
// The Cluster may be nil.
func deletionFacts(p *pass.Pass, infrastructure *infrav1.AWSCluster, cluster *clusterv1.Cluster) (name string, used bool) {
	name = p.Journal.Record().Home.Cluster
	if cluster != nil {
		name = cmp.Or(name, cluster.Name)
	}
	s := infrastructure.Status
	if used = p.MayHoldResources() || p.Inherited() || ptr.Deref(s.Initialization.Provisioned, false) || s.Network.VPC.Managed; used {
		name = cmp.Or(name, infrastructure.Labels[clusterv1.ClusterNameLabel])
	}
	return name, used
}

// awaitMembers ends the pass, and returns true, while the cluster still has objects of any of the kinds.
func awaitMembers(ctx context.Context, p *pass.Pass, c client.Client, namespace, cluster string, kinds ...client.ObjectList) (bool, error) {
	for _, list := range kinds {
		var names []string
		kind, kindErr := c.GroupVersionKindFor(list)
		err := errors.Join(kindErr, c.List(ctx, list, append(watch.InCluster(namespace, cluster), client.UnsafeDisableDeepCopy)...), meta.EachListItem(list, func(item runtime.Object) error {
			names = append(names, item.(client.Object).GetName())
			return nil
		}))
		if err != nil {
			return false, err
		}
		if len(names) > 0 {
			p.Wait("", infrav1.WaitingForMachinesReason, fmt.Sprintf("Cluster %s still has %d %ss, such as %s. Delete the Cluster to have them removed",
				cluster, len(names), strings.TrimSuffix(kind.Kind, "List"), slices.Min(names)))
			return true, nil
		}
	}
	return false, nil
}
