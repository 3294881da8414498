package scope

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/names"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
)

// Network is the input of the network service.
type Network struct {
	Base
	VPC     infrav1.VPCSpec
	Subnets []infrav1.SubnetSpec
	Groups  []SecurityGroup
	// TagUserSubnets allows the tags of in-cluster controllers to be put on the user's own subnets.
	TagUserSubnets bool
	// Found is filled in as resources are observed. Other services read their IDs from it.
	Found *infrav1.NetworkStatus
}

// LoadBalancer is the input of the load balancer service.
type LoadBalancer struct {
	Base
	Name string
	Spec infrav1.AWSLoadBalancerSpec
	// Port is where clients reach the API.
	Port int32
	// Endpoint is the host that the cluster's certificates already name, or empty.
	Endpoint string
	// VPCID is the spec's. It may be empty.
	VPCID string
	Found *infrav1.NetworkStatus
}

// Bastion is the input for the bastion's instance.
type Bastion struct {
	Base
	Spec       infrav1.Bastion
	SSHKeyName string
	Found      *infrav1.NetworkStatus
}

// Cleanup is the input for removing what in-cluster controllers have made.
type Cleanup struct {
	Base
	Tasks []infrav1.GCTask
	// Skipped is filled in if the leftovers cannot be told from another cluster's.
	Skipped *converge.Problem
	// Keep lists the security groups that the user supplied.
	Keep []string
	// VPCID is the spec's. It may be empty.
	VPCID string
}

// Cluster holds the scopes of one AWSCluster.
type Cluster struct {
	Network      Network
	LoadBalancer LoadBalancer
	Bastion      Bastion
	Cleanup      Cleanup
}

// ClusterOptions holds what an AWSCluster does not say itself.
type ClusterOptions struct {
	// APIServerPort is the Cluster's, or zero.
	APIServerPort  int32
	TagUserSubnets bool
	GarbageCollect bool
}

// provisionedNote outlasts the status, which a move drops.
const provisionedNote = "provisioned"

// ForCluster builds the scopes of an AWSCluster.
func ForCluster(base Base, cluster *infrav1.AWSCluster, options ClusterOptions) Cluster {
	spec := cluster.Spec.DeepCopy()
	spec.Default()
	base = base.WithUserTags(tags.Set(spec.AdditionalTags))
	spec.Bastion.InstanceType = cmp.Or(spec.Bastion.InstanceType, infrav1.DefaultBastionType)
	found := &infrav1.NetworkStatus{}
	balancer := *spec.ControlPlaneLoadBalancer
	port := cmp.Or(spec.ControlPlaneEndpoint.Port, options.APIServerPort, infrav1.DefaultAPIServerPort)

	cleanup := Cleanup{Base: base, Skipped: &converge.Problem{}, VPCID: spec.NetworkSpec.VPC.ID, Keep: slices.Clone(balancer.AdditionalSecurityGroups)}
	for _, id := range spec.NetworkSpec.SecurityGroupOverrides {
		cleanup.Keep = append(cleanup.Keep, id)
	}
	// A cluster that was never ready has run no controller.
	if ptr.Deref(cluster.Status.Initialization.Provisioned, false) {
		base.Journal.SetNote(provisionedNote, "true")
	}
	if options.GarbageCollect && base.Provisioned() {
		cleanup.Tasks = cleanupTasks(cluster.Annotations)
	}
	return Cluster{
		Network: Network{
			Base: base, VPC: spec.NetworkSpec.VPC, Subnets: spec.NetworkSpec.Subnets, Found: found,
			Groups: kubeadmGroups(spec, port), TagUserSubnets: options.TagUserSubnets,
		},
		LoadBalancer: LoadBalancer{
			Base: base, Name: loadBalancerName(base.Owner, balancer), Spec: balancer, Port: port,
			Endpoint: spec.ControlPlaneEndpoint.Host, VPCID: spec.NetworkSpec.VPC.ID, Found: found,
		},
		Bastion: Bastion{Base: base, Spec: spec.Bastion, SSHKeyName: ptr.Deref(spec.SSHKeyName, infrav1.DefaultSSHKeyName), Found: found},
		Cleanup: cleanup,
	}
}

func loadBalancerName(owner tags.Owner, spec infrav1.AWSLoadBalancerSpec) string {
	switch {
	case spec.Name != nil:
		return *spec.Name
	case spec.LoadBalancerType.IsClassic():
		return names.ClassicLoadBalancer(owner.Cluster)
	default:
		return names.NetworkLoadBalancer(owner.Namespace, owner.Cluster)
	}
}

func cleanupTasks(annotations map[string]string) []infrav1.GCTask {
	if text, set := annotations[infrav1.ExternalResourceGCAnnotation]; set {
		// A value that cannot be read is no licence to delete.
		if wanted, _ := strconv.ParseBool(text); !wanted {
			return nil
		}
	}
	list := annotations[infrav1.ExternalResourceGCTasksAnnotation]
	if list == "" {
		return infrav1.GCTasks()
	}
	var tasks []infrav1.GCTask
	for task := range strings.SplitSeq(list, ",") {
		tasks = append(tasks, infrav1.GCTask(strings.TrimSpace(task)))
	}
	return tasks
}
