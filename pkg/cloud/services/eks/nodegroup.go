package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/intent"
	"github.com/drover/drover/pkg/cloud/owned"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
	"github.com/drover/drover/pkg/kubeversion"
)

// The keys of a node group's steps besides the group itself.
const (
	GroupSettingsKey converge.Key = "node-group-settings"
	GroupHealthKey   converge.Key = "node-group-health"
)

// NodeGroup serves one pass over one managed node group.
type NodeGroup struct {
	scope.NodeGroup
	writer writer
}

// NewNodeGroup returns the service for one pass.
func NewNodeGroup(group scope.NodeGroup, api API) *NodeGroup {
	return &NodeGroup{NodeGroup: group, writer: writer{group.Base, api}}
}

// Group returns the step that makes or deletes the group.
func (g *NodeGroup) Group() converge.Resource {
	after := []converge.Key{scope.RoleKey}
	// A template that cannot be brought up to date must not stop an existing group from being scaled.
	if g.Journal.Entry(g.named().Key).Phase != intent.Seen {
		after = append(after, scope.LaunchTemplateKey)
	}
	return converge.Step{Name: scope.NodeGroupKey, After: after, Look: g.look}
}

// Teardown returns the step that deletes the group, before its role and its template go.
func (g *NodeGroup) Teardown() converge.Resource {
	return converge.Step{Name: scope.NodeGroupKey, After: []converge.Key{scope.RoleKey, scope.LaunchTemplateKey}, Look: g.look}
}

// Upkeep returns the steps for a group that exists. List them after the launch template.
func (g *NodeGroup) Upkeep() []converge.Resource {
	after := []converge.Key{scope.NodeGroupKey}
	return []converge.Resource{converge.Step{Name: GroupSettingsKey, After: after, Look: g.lookSettings}, converge.Step{Name: GroupHealthKey, After: after, Look: g.lookHealth}}
}

func (g *NodeGroup) named() owned.Named {
	return g.writer.named(g.Key(scope.NodeGroupKey), "node group "+g.Name)
}

func (g *NodeGroup) wantedTags() tags.Wanted {
	return g.Tags(g.named().Key, g.Name, "node", g.CloudProviderTag())
}

func (g *NodeGroup) look(ctx context.Context) (converge.Finding, error) {
	named := g.named()
	group, err := g.View.NodeGroup(ctx, g.EKSName, g.Name)
	if err != nil || group == nil && converge.Deleting(ctx) {
		return converge.Removal(nil), err
	}
	if group == nil {
		return g.absent()
	}
	if ours, err := named.Claim(aws.ToString(group.NodegroupArn), group.Tags); !ours {
		return named.Conflict("spec.eksNodegroupName"), err
	}
	switch status := group.Status; {
	case converge.Deleting(ctx):
		return g.writer.deleteNodeGroup(named.Key, *group), nil
	case status == ekstypes.NodegroupStatusCreating || status == ekstypes.NodegroupStatusDeleting:
		return converge.Waiting("%s is %s", named.Subject, strings.ToLower(string(status))), nil
	case status == ekstypes.NodegroupStatusCreateFailed || status == ekstypes.NodegroupStatusDeleteFailed:
		return converge.Failure(infrav1.FailedReason, "%s has failed (%s). Remove the cause and delete the group in EKS, and Drover will make another",
			named.Subject, cmp.Or(groupIssues(*group), string(status))), nil
	}
	if resources := group.Resources; resources != nil && len(resources.AutoScalingGroups) > 0 {
		g.Found.ScalingGroup = aws.ToString(resources.AutoScalingGroups[0].Name)
	}
	return converge.Finding{State: converge.Usable, Owned: true, Converge: g.writer.tagChanges(named.Subject, group.NodegroupArn, group.Tags, g.wantedTags())}, nil
}

func groupIssues(group ekstypes.Nodegroup) string {
	var issues []string
	for _, issue := range ptr.Deref(group.Health, ekstypes.NodegroupHealth{}).Issues {
		issues = append(issues, issueText(string(issue.Code), issue.Message, issue.ResourceIds))
	}
	return owned.Abridge(slices.Sorted(slices.Values(issues)))
}

func (g *NodeGroup) lookHealth(ctx context.Context) (converge.Finding, error) {
	group, err := g.View.NodeGroup(ctx, g.EKSName, g.Name)
	if group != nil && groupIssues(*group) != "" {
		return converge.Failure(infrav1.UnhealthyReason, "%s is not healthy (%s). Repair what EKS names", g.named().Subject, groupIssues(*group)), nil
	}
	return converge.Finding{State: converge.Usable}, err
}

func (w writer) deleteNodeGroup(key converge.Key, group ekstypes.Nodegroup) converge.Finding {
	named := w.named(key, "node group "+aws.ToString(group.NodegroupName))
	finding := going(named, group.NodegroupArn, group.Status == ekstypes.NodegroupStatusDeleting, func(ctx context.Context) error {
		_, err := w.api.DeleteNodegroup(ctx, &eks.DeleteNodegroupInput{ClusterName: group.ClusterName, NodegroupName: group.NodegroupName})
		return err
	})
	if issues := groupIssues(group); group.Status == ekstypes.NodegroupStatusDeleteFailed {
		finding.Reason, finding.Why = infrav1.DeletionBlockedReason, fmt.Sprintf("EKS could not delete %s (%s). Remove the cause; Drover keeps trying", named.Subject, issues)
	}
	return finding
}

func (g *NodeGroup) absent() (converge.Finding, error) {
	named := g.named()
	if g.AheadOfControlPlane() {
		return converge.Waiting("%s waits for the control plane to reach %s", named.Subject, kubeversion.Of(g.Version)), nil
	}
	if g.Spec.AWSLaunchTemplate != nil && g.Found.TemplateID == "" {
		return converge.Waiting("%s waits for its launch template", named.Subject), nil
	}
	input := g.createInput()
	if len(input.Subnets) == 0 {
		return converge.Failure(infrav1.InvalidConfigurationReason, "none of the cluster's subnets is in the pool's zones and of its type. Correct availabilityZones, or set subnetIDs"), nil
	}
	return named.Absent(nil, func(ctx context.Context, token string) (string, error) {
		input.ClientRequestToken = &token
		reply, err := g.writer.api.CreateNodegroup(ctx, input)
		if err != nil {
			return "", roleMayLag(g.Role, err)
		}
		return aws.ToString(reply.Nodegroup.NodegroupArn), nil
	}), nil
}

// successors holds the Amazon Linux 2023 type for each of Amazon Linux 2.
var successors = map[expv1.AMIType]expv1.AMIType{expv1.AL2x86: expv1.AL2023x86, expv1.AL2x86GPU: expv1.AL2023x86NVIDIA, expv1.AL2ARM: expv1.AL2023ARM}

func (g *NodeGroup) createInput() *eks.CreateNodegroupInput {
	spec := g.Spec
	least, most, desired := g.Size()
	input := &eks.CreateNodegroupInput{
		ClusterName: &g.EKSName, NodegroupName: &g.Name, NodeRole: g.Role.ARN, Subnets: g.subnets(), Tags: g.wantedTags().Set,
		ScalingConfig: &ekstypes.NodegroupScalingConfig{MinSize: &least, MaxSize: &most, DesiredSize: &desired},
		Labels:        spec.Labels, Taints: g.taints(), UpdateConfig: g.updateConfig(), NodeRepairConfig: g.repairConfig(),
		DiskSize: spec.DiskSize, CapacityType: ekstypes.CapacityTypesOnDemand, LaunchTemplate: g.template(),
	}
	if ptr.Deref(spec.CapacityType, "") == expv1.CapacityTypeSpot {
		input.CapacityType = ekstypes.CapacityTypesSpot
	}
	if spec.InstanceType != nil {
		input.InstanceTypes = []string{*spec.InstanceType}
	}
	if access := spec.RemoteAccess; access != nil {
		input.RemoteAccess = &ekstypes.RemoteAccessConfig{Ec2SshKey: access.SSHKeyName}
		// Without a source, EKS opens the port to everyone.
		for _, role := range []infrav1.SecurityGroupRole{infrav1.SecurityGroupEKSCluster, infrav1.SecurityGroupBastion} {
			if group, exists := g.Network.SecurityGroups[role]; exists && !access.Public {
				input.RemoteAccess.SourceSecurityGroups = append(input.RemoteAccess.SourceSecurityGroups, group.ID)
			}
		}
		input.RemoteAccess.SourceSecurityGroups = append(input.RemoteAccess.SourceSecurityGroups, access.SourceSecurityGroups...)
	}
	// With an image of its own, EKS refuses to be told of any.
	if !g.Found.CustomImage {
		version, family := cmp.Or(kubeversion.Of(g.Version), g.ClusterVersion), ptr.Deref(spec.AMIType, expv1.AL2x86)
		if version > kubeversion.LastAmazonLinux2 {
			family = cmp.Or(successors[family], family)
		}
		input.Version, input.AmiType, input.ReleaseVersion = aws.String(version.String()), ekstypes.AMITypes(family), spec.AMIVersion
	}
	return input
}

func (g *NodeGroup) subnets() []string {
	if len(g.Spec.SubnetIDs) > 0 {
		return g.Spec.SubnetIDs
	}
	kind := ptr.Deref(g.Spec.AvailabilityZoneSubnetType, expv1.SubnetTypePrivate)
	return subnetIDs(g.Network, func(subnet infrav1.SubnetStatus) bool {
		inZone := len(g.Spec.AvailabilityZones) == 0 || slices.Contains(g.Spec.AvailabilityZones, subnet.AvailabilityZone)
		return inZone && (kind == expv1.SubnetTypeAll || subnet.IsPublic == (kind == expv1.SubnetTypePublic))
	})
}

func (g *NodeGroup) template() *ekstypes.LaunchTemplateSpecification {
	if g.Found.TemplateID == "" {
		return nil
	}
	return &ekstypes.LaunchTemplateSpecification{Id: &g.Found.TemplateID, Version: aws.String(strconv.FormatInt(g.Found.TemplateVersion, 10))}
}
