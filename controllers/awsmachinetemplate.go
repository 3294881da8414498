package controllers

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/controllers/pass"
	"github.com/drover/drover/pkg/cloud/services/compute"
)

// templateReconciler says what a template's nodes will offer, which the cluster autoscaler needs in
// order to scale up from zero.
type templateReconciler struct {
	*pass.Runner
	options Options
}

func setupMachineTemplates(_ context.Context, manager ctrl.Manager, environment pass.Environment, options Options) error {
	r := &templateReconciler{pass.NewRunner(environment, "", options.SyncPeriod, 1), options}
	return ctrl.NewControllerManagedBy(manager).
		For(&infrav1.AWSMachineTemplate{}, changed(inputOf)).
		Watches(&infrav1.AWSCluster{}, enqueueListed(r.Client, &infrav1.AWSMachineTemplateList{}, sameNamespace), changed(awsClusterInputOf)).
		WithOptions(controller.Options{MaxConcurrentReconciles: pass.WorkersPerSlot}).
		Complete(r)
}

func (r *templateReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	template := &infrav1.AWSMachineTemplate{}
	p, err := r.Begin(ctx, request.NamespacedName, template)
	// A template's spec never changes, so it is described once.
	if p == nil || r.options.filteredOut(template) || p.Deleting() || len(template.Status.Capacity) > 0 && template.Status.NodeInfo != nil {
		return ctrl.Result{}, err
	}
	name := template.Labels[clusterv1.ClusterNameLabel]
	for _, owner := range template.OwnerReferences {
		if owner.Kind == "Cluster" {
			name = owner.Name
		}
	}
	cluster, awsCluster, err := readClusters(ctx, r.Client, template.Namespace, name)
	if awsCluster == nil {
		// A ClusterClass's templates have no cluster, and so no region.
		return ctrl.Result{}, err
	}
	if paused, err := p.Paused(ctx, cluster); paused || err != nil {
		return p.End(ctx, err)
	}
	base, ok, err := p.Connect(ctx, targetOf(awsCluster, name))
	if !ok {
		return p.End(ctx, err)
	}
	info, err := base.View.InstanceType(ctx, template.Spec.Template.Spec.InstanceType)
	if err != nil {
		p.Fail("", err)
		return p.End(ctx, nil)
	}
	describeTemplate(template, info)
	return p.End(ctx, nil)
}

func describeTemplate(template *infrav1.AWSMachineTemplate, info ec2types.InstanceTypeInfo) {
	if len(template.Status.Capacity) == 0 {
		template.Status.Capacity = capacityOf(info)
	}
	system := infrav1.OperatingSystemLinux
	if strings.Contains(strings.ToLower(template.Spec.Template.Spec.ImageLookupBaseOS), "windows") {
		system = infrav1.OperatingSystemWindows
	}
	template.Status.NodeInfo = &infrav1.NodeInfo{Architecture: infrav1.Architecture(compute.GoArchitecture(compute.Architecture(info))), OperatingSystem: system}
	conditions.Delete(template, infrav1.StalledCondition)
	conditions.Delete(template, infrav1.ReconcilingCondition)
	conditions.Set(template, metav1.Condition{Type: infrav1.ReadyCondition, Status: metav1.ConditionTrue, Reason: infrav1.ReadyReason})
}

func capacityOf(info ec2types.InstanceTypeInfo) corev1.ResourceList {
	capacity := corev1.ResourceList{}
	if info.VCpuInfo != nil {
		capacity[corev1.ResourceCPU] = *resource.NewQuantity(int64(aws.ToInt32(info.VCpuInfo.DefaultVCpus)), resource.DecimalSI)
	}
	if info.MemoryInfo != nil {
		capacity[corev1.ResourceMemory] = *resource.NewQuantity(aws.ToInt64(info.MemoryInfo.SizeInMiB)<<20, resource.BinarySI)
	}
	if info.GpuInfo != nil {
		for _, gpu := range info.GpuInfo.Gpus {
			name := corev1.ResourceName(strings.ToLower(aws.ToString(gpu.Manufacturer)) + ".com/gpu")
			total := capacity[name]
			total.Add(*resource.NewQuantity(int64(aws.ToInt32(gpu.Count)), resource.DecimalSI))
			capacity[name] = total
		}
	}
	return capacity
}
