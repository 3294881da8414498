package v1beta2

// Finalizers.
const (
	// ClusterFinalizer keeps an AWSCluster until its AWS resources are gone.
	ClusterFinalizer = "awscluster.infrastructure.cluster.x-k8s.io"
	// MachineFinalizer keeps an AWSMachine until its instance and bootstrap data are gone.
	MachineFinalizer = "awsmachine.infrastructure.cluster.x-k8s.io"
)

// Annotations.
const (
	// ExternalResourceGCAnnotation set to "false" leaves alone, on deletion, what controllers inside
	// the cluster made in AWS.
	ExternalResourceGCAnnotation = "aws.cluster.x-k8s.io/external-resource-gc"
	// ExternalResourceGCTasksAnnotation narrows that clean-up to a comma-separated list of GCTasks.
	ExternalResourceGCTasksAnnotation = "aws.cluster.x-k8s.io/external-resource-tasks-gc"
	// JournalAnnotation is where Drover records what it is about to create, and in which account.
	// It belongs to the controller.
	JournalAnnotation = "drover.infrastructure.cluster.x-k8s.io/journal"
	// ProtectUnsafeToEvictAnnotation, set to "true" on a Machine, also keeps its node for pods that have
	// cluster-autoscaler.kubernetes.io/safe-to-evict: "false".
	ProtectUnsafeToEvictAnnotation = "drover.infrastructure.cluster.x-k8s.io/protect-unsafe-to-evict"
)

// GCTask is a kind of resource that in-cluster controllers leave behind.
type GCTask string

// The values of ExternalResourceGCTasksAnnotation.
const (
	GCTaskLoadBalancer  GCTask = "load-balancer"
	GCTaskTargetGroup   GCTask = "target-group"
	GCTaskSecurityGroup GCTask = "security-group"
)

// GCTasks lists every GCTask.
func GCTasks() []GCTask {
	return []GCTask{GCTaskLoadBalancer, GCTaskTargetGroup, GCTaskSecurityGroup}
}
