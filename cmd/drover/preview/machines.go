package preview

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/controllers/parents"
	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/inventory"
	"github.com/drover/drover/pkg/cloud/preflight"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/services/compute"
	"github.com/drover/drover/pkg/converge"
	"github.com/drover/drover/pkg/fleet"
)

// machineSet is a MachineDeployment or a KubeadmControlPlane in the manifests. Cluster API makes its AWSMachines only once it has
// been applied, so they are counted here.
type machineSet struct {
	id fleet.ID
	applied
}

func (n proposal) machineSets(cluster *fleet.Cluster) (sets []machineSet) {
	for id, result := range n.applied {
		isDeployment := id.Kind == "MachineDeployment" && id.Namespace == cluster.Namespace && text(result.after, "spec", "clusterName") == cluster.Name
		if isDeployment || id.Kind == "KubeadmControlPlane" && id == n.controlPlaneOf(cluster) {
			sets = append(sets, machineSet{id, result})
		}
	}
	return slices.SortedFunc(slices.Values(sets), func(a, b machineSet) int { return cmp.Compare(a.id.Kind+a.id.Name, b.id.Kind+b.id.Name) })
}

// rollingFields returns those, of either kind and at either API version, whose change makes Cluster API replace the Machines.
func rollingFields(object *unstructured.Unstructured) map[string]string {
	first := func(paths ...string) (value string) {
		for _, path := range paths {
			value = cmp.Or(value, text(object, strings.Split("spec."+path, ".")...))
		}
		return value
	}
	fields := map[string]string{
		"version":        first("version", "template.spec.version"),
		"template":       first("template.spec.infrastructureRef.name", "machineTemplate.spec.infrastructureRef.name", "machineTemplate.infrastructureRef.name"),
		"bootstrap":      first("template.spec.bootstrap.configRef.name", "template.spec.bootstrap.dataSecretName"),
		"failure domain": first("template.spec.failureDomain"),
		"rollout time":   first("rollout.after", "rolloutAfter"),
	}
	// It may hold secrets.
	if config := first("kubeadmConfigSpec"); config != "" {
		fields["kubeadm configuration"] = fmt.Sprintf("%.4x", sha256.Sum256([]byte(config)))
	}
	return fields
}

func flatten(fields map[string]string, prefix string, value any) {
	inner, isMap := value.(map[string]any)
	for name, value := range inner {
		flatten(fields, strings.TrimPrefix(prefix+"."+name, "."), value)
	}
	if !isMap {
		fields[prefix] = fmt.Sprint(value)
	}
}

// shapeOf adds the fields of the set's AWSMachineTemplate.
func (s *sandbox) shapeOf(ctx context.Context, set *unstructured.Unstructured) (map[string]string, infrav1.AWSMachineSpec, error) {
	fields, template := rollingFields(set), &infrav1.AWSMachineTemplate{}
	err := s.environment.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: fields["template"]}, template)
	if apierrors.IsNotFound(err) {
		err = converge.Problemf(infrav1.NotFoundReason, "AWSMachineTemplate %s does not exist, and is not in the manifests", fields["template"])
	}
	spec, convertErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&template.Spec.Template.Spec)
	flatten(fields, "", spec)
	return fields, template.Spec.Template.Spec, cmp.Or(err, convertErr)
}

func replicasOf(set *unstructured.Unstructured) int32 {
	count, _ := strconv.ParseInt(text(set, "spec", "replicas"), 10, 32) // A new set has none.
	return int32(count)
}

func (s *sandbox) planMachines(ctx context.Context, set machineSet) {
	name, live, outdated := set.id.Kind+"/"+set.id.Name, replicasOf(set.before), int32(0)
	wanted, spec, err := s.shapeOf(ctx, set.after)
	if err != nil {
		s.failure(name, err)
		return
	}
	if set.before != nil && !maps.Equal(rollingFields(set.before), rollingFields(set.after)) {
		had, _, _ := s.shapeOf(ctx, set.before) // If that template has gone, every field is new.
		all := maps.Clone(had)
		maps.Copy(all, wanted)
		for _, field := range slices.Sorted(maps.Keys(all)) {
			if had[field] != wanted[field] {
				s.change(name, scope.InstanceKey, converge.Change{Verb: converge.Update, Subject: "the machines of " + set.id.Name, Field: field, From: had[field], To: wanted[field]}, false)
			}
		}
		outdated = live
	}
	nodes := scope.TurnoverOf(live, outdated, replicasOf(set.after))
	s.count(name, nodes)
	// One spare machine is enough for a rollout to get on.
	if count := nodes.Added + min(nodes.Replaced, 1); count > 0 {
		s.checkLaunch(ctx, name, spec, wanted["version"], count)
	}
}

func (s *sandbox) checkLaunch(ctx context.Context, name string, spec infrav1.AWSMachineSpec, version string, count int32) {
	infrastructure, eks := s.Infrastructure()
	api, err := s.aws.Open(ctx, infrastructure.Spec.IdentityRef, s.Namespace, s.Region)
	// The cluster's own object has said why.
	if err != nil || api.Account != s.Account {
		return
	}
	view, launch := s.environment.Inventory.Begin(nil, api, inventory.Pass{}), compute.LaunchOf(spec, count)
	for _, subnet := range infrastructure.Status.Network.Subnets {
		launch.Subnets = append(launch.Subnets, subnet.ResourceID)
	}
	checks := []preflight.Check{launch.Check}
	if spec.ImageLookup = scope.InheritLookup(spec.ImageLookup, infrastructure.Spec.ImageLookup); eks == nil && spec.AMI == (infrav1.AMIReference{}) && version != "" {
		checks = append(checks, compute.HasImage(view, api.Region, spec, version))
	}
	round := preflight.New(view, parents.Parents{Cluster: s.Cluster.Cluster, Infrastructure: infrastructure}.Target().SkippedChecks, false, preflight.Outages{})
	round.Hold(ctx, "the launch of its nodes", checks...)
	s.check(name, round.Condition())
}

// planUnbornMembers stands in for the reconcilers of pools and profiles, which wait for a cluster that does not exist yet.
func (s *sandbox) planUnbornMembers(ctx context.Context) {
	if s.exists() {
		return
	}
	for _, member := range s.Members {
		create := func(key converge.Key, subject string) {
			s.change(nameOf(member), key, converge.Change{Verb: converge.Create, Subject: subject + " " + member.GetName()}, false)
		}
		template := &expv1.AWSLaunchTemplate{}
		switch o := member.(type) {
		case *expv1.AWSFargateProfile:
			create("fargate-profile", "the Fargate profile of")
		case *expv1.AWSMachinePool:
			create(scope.ScalingGroupKey, "the Auto Scaling group and launch template of")
			template = &o.Spec.AWSLaunchTemplate
		case *expv1.AWSManagedMachinePool:
			create(scope.NodeGroupKey, "the node group of")
			template = cmp.Or(o.Spec.AWSLaunchTemplate, template).DeepCopy()
			if template.InstanceType = cmp.Or(template.InstanceType, ptr.Deref(o.Spec.InstanceType, "t3.medium")); ptr.Deref(o.Spec.CapacityType, "") == expv1.CapacityTypeSpot {
				template.SpotMarketOptions = &infrav1.SpotMarketOptions{}
			}
		}
		for _, owner := range fleet.All[*clusterv1.MachinePool](s.Cluster) {
			if _, parts := fleet.References(owner); parts[0] == fleet.IDOf(member) {
				replicas := ptr.Deref(owner.Spec.Replicas, 1)
				s.count(nameOf(member), scope.Turnover{Added: replicas})
				if template.InstanceType != "" {
					s.checkLaunch(ctx, nameOf(member), infrav1.AWSMachineSpec{
						InstanceType: template.InstanceType, AMI: template.AMI, ImageLookup: template.ImageLookup, SpotMarketOptions: template.SpotMarketOptions, MarketType: template.MarketType, CapacityReservationID: template.CapacityReservationID,
					}, owner.Spec.Template.Spec.Version, replicas)
				}
			}
		}
	}
}
