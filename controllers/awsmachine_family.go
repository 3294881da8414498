package controllers

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/controllers/pass"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
)

// family holds the objects above an AWSMachine. Any of them may be nil.
type family struct {
	machine    *clusterv1.Machine
	cluster    *clusterv1.Cluster
	awsCluster *infrav1.AWSCluster
	// controlPlane is known even when the Machine has gone.
	controlPlane bool
}

func readFamily(ctx context.Context, c client.Client, awsMachine *infrav1.AWSMachine) (family, error) {
	machine, err := util.GetOwnerMachine(ctx, c, awsMachine.ObjectMeta)
	if client.IgnoreNotFound(err) != nil {
		return family{}, err
	}
	name := awsMachine.Labels[clusterv1.ClusterNameLabel]
	_, controlPlane := awsMachine.Labels[clusterv1.MachineControlPlaneLabel]
	if machine != nil {
		name, controlPlane = machine.Spec.ClusterName, util.IsControlPlaneMachine(machine)
	}
	f := family{machine: machine, controlPlane: controlPlane}
	f.cluster, f.awsCluster, err = readClusters(ctx, c, awsMachine.Namespace, name)
	return f, err
}

// readClusters returns a Cluster and its AWSCluster, or nil for those that do not exist.
func readClusters(ctx context.Context, reader client.Reader, namespace, name string) (*clusterv1.Cluster, *infrav1.AWSCluster, error) {
	if name == "" {
		return nil, nil, nil
	}
	cluster := &clusterv1.Cluster{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, cluster); err != nil {
		return nil, nil, client.IgnoreNotFound(err)
	}
	if cluster.Spec.InfrastructureRef.Kind != "AWSCluster" {
		return cluster, nil, nil
	}
	awsCluster := &infrav1.AWSCluster{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: cluster.Spec.InfrastructureRef.Name}, awsCluster); err != nil {
		return cluster, nil, client.IgnoreNotFound(err)
	}
	return cluster, awsCluster, nil
}

// missing says what the machine has to wait for, if anything.
func (f family) missing(launched bool) (reason, message string) {
	switch {
	case f.machine == nil:
		return infrav1.WaitingForClusterReason, "No Machine owns this AWSMachine yet"
	case f.cluster == nil:
		return infrav1.WaitingForClusterReason, fmt.Sprintf("Cluster %s does not exist", f.machine.Spec.ClusterName)
	case f.awsCluster == nil:
		return infrav1.WaitingForClusterInfrastructureReason, fmt.Sprintf("Cluster %s has no AWSCluster", f.cluster.Name)
	case !f.provisioned():
		return infrav1.WaitingForClusterInfrastructureReason, fmt.Sprintf("AWSCluster %s is not ready yet", f.awsCluster.Name)
	case !launched && !f.awsCluster.DeletionTimestamp.IsZero():
		return infrav1.WaitingForClusterInfrastructureReason, fmt.Sprintf("AWSCluster %s is being deleted", f.awsCluster.Name)
	case !launched && f.machine.Spec.Bootstrap.DataSecretName == nil:
		return infrav1.WaitingForBootstrapDataReason, fmt.Sprintf("Machine %s has no bootstrap data yet", f.machine.Name)
	}
	return "", ""
}

func (f family) provisioned() bool {
	if annotations.IsExternallyManaged(f.awsCluster) {
		return f.awsCluster.Status.Ready || ptr.Deref(f.cluster.Status.Initialization.InfrastructureProvisioned, false)
	}
	// After a move or a restore the Cluster may say so before the AWSCluster has its status back.
	return ptr.Deref(f.awsCluster.Status.Initialization.Provisioned, false)
}

func (f family) target() pass.Target {
	if f.awsCluster == nil {
		return pass.Target{}
	}
	target := targetOf(f.awsCluster, f.cluster.Name)
	target.Inputs = tags.Set(f.awsCluster.Spec.AdditionalTags).String()
	return target
}

func (f family) facts() scope.MachineFacts {
	if f.machine == nil {
		return scope.MachineFacts{ControlPlane: f.controlPlane}
	}
	return scope.MachineFacts{
		MachineName: f.machine.Name, ControlPlane: f.controlPlane, FailureDomain: f.machine.Spec.FailureDomain, KubernetesVersion: f.machine.Spec.Version,
		Joined: f.machine.Status.NodeRef.IsDefined(), Leaving: !f.machine.DeletionTimestamp.IsZero(),
	}
}

// machineInput is what an AWSMachine reads of its Machine.
type machineInput struct {
	scope.MachineFacts
	DataSecretName *string
}

func machineInputOf(machine *clusterv1.Machine) machineInput {
	return machineInput{family{machine: machine}.facts(), machine.Spec.Bootstrap.DataSecretName}
}

// awsClusterInput is what an AWSMachine reads of its AWSCluster.
type awsClusterInput struct {
	Generation     int64
	Ready          bool
	Initialization infrav1.Initialization
	Network        infrav1.NetworkStatus
}

func awsClusterInputOf(c *infrav1.AWSCluster) awsClusterInput {
	return awsClusterInput{c.Generation, c.Status.Ready, c.Status.Initialization, c.Status.Network}
}

func readBootstrapData(ctx context.Context, reader client.Reader, machine *clusterv1.Machine) (scope.Secret, error) {
	key := client.ObjectKey{Namespace: machine.Namespace, Name: ptr.Deref(machine.Spec.Bootstrap.DataSecretName, "")}
	if key.Name == "" {
		return nil, nil
	}
	var secret corev1.Secret
	if err := reader.Get(ctx, key, &secret); apierrors.IsNotFound(err) {
		return nil, converge.Problemf(infrav1.WaitingForBootstrapDataReason, "Secret %s does not exist. Create it, or correct the Machine's spec.bootstrap", key)
	} else if err != nil {
		return nil, err
	}
	if format := cmp.Or(string(secret.Data["format"]), "cloud-config"); format == "ignition" {
		return nil, converge.Problemf(infrav1.InvalidConfigurationReason, "Secret %s is in Ignition format, which Drover does not support. Use cloud-config", key)
	}
	if len(secret.Data["value"]) == 0 {
		return nil, converge.Problemf(infrav1.WaitingForBootstrapDataReason, "Secret %s has nothing under the key \"value\". Put the bootstrap data there", key)
	}
	return secret.Data["value"], nil
}
